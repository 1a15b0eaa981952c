#include "properties/mutation/campaign.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::mutation {
namespace {

TEST_CASE("a sample of the benchmarks' mutants is reported or harmless") {
  constexpr std::size_t kStride = 11;
  for (const Target& target : benchmark_targets()) {
    CAPTURE(target.name);
    Tally tally;
    for (const Subject& subject : benchmark_subjects(target))
      run_mutants(subject, target, kStride, tally);
    CAPTURE(tally.disagreements);
    CHECK(tally.disagreements.empty());
    CHECK(tally.counts[Mutant::Kind::barrier].reported > 0);
    CHECK(tally.counts[Mutant::Kind::wait].reported > 0);
  }
}

TEST_CASE("each guard that clang puts into attention on gfx1250 is missed, or is shown harmless") {
  const Target& target = target_named("gfx1250");
  Tally tally;
  run_mutants(benchmark_subjects(target).back(), target, 1, tally);
  CAPTURE(tally.disagreements);
  CHECK(tally.disagreements.empty());
  for (const Mutant::Kind kind :
       {Mutant::Kind::vector_nop, Mutant::Kind::alu_wait, Mutant::Kind::translation_wait})
    CHECK(tally.counts[kind].reported > 0);
}

TEST_CASE("the wait states that the compiler puts after a matrix instruction are just enough") {
  const Target& target = target_named(GENERATE("gfx908", "gfx90a", "gfx942", "gfx950"));
  const Subject subject{"matrix_chains",
                        WAVECHECK_CHAINS_PREFIX + std::string(target.name) + ".hsaco",
                        {{1}, {64}},
                        {Buffer{64 * 128}}};
  const std::vector<std::byte> code = code_object_of(subject, target);
  const auto hazards = [&](std::span<const std::byte> bytes) {
    return run(subject, target, bytes, {.checks = check::Selection::parse("hazard")}).size();
  };
  CAPTURE(target.name);
  CHECK(hazards(code) == 0);

  const Listing listing = listing_of(target, code);
  int tried = 0;
  for (const Mutant& mutant : mutants_of(target, listing)) {
    if (mutant.kind != Mutant::Kind::wait_state) continue;
    // The compiler also pads for the empty asm statements, which could be anything: after a store,
    // and on gfx908 before their results move to the AGPRs.
    const auto nop = listing.find(mutant.changes.begin()->first);
    if (std::prev(nop)->second.mnemonic.starts_with("global_store") ||
        std::next(nop)->second.mnemonic.starts_with("v_accvgpr_write"))
      continue;
    CAPTURE(mutant.description);
    CHECK(hazards(mutated(code, mutant)) > 0);
    ++tried;
  }
  CHECK(tried >= 30);
}

}  // namespace
}  // namespace wavecheck::mutation
