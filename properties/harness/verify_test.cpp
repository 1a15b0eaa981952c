// harness::verify for a user's own family never passes without having run a kernel.
#include "harness/verify.hpp"

#include "model/target/unsupported.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::harness {
namespace {

using test::contains;

// Only the first of two waves reaches the barrier.
constexpr const char* kText = R"(
  extern "C" __attribute__((global)) void early() {
    if (__builtin_amdgcn_workitem_id_x() < 64) __builtin_amdgcn_s_barrier();
  })";

Family family_for_wave64() {
  return {.name = "early",
          .space = {{"a", {1}}},
          .budget = {1, 3},
          .refusal = [](const Config&, const Machine& machine) -> std::optional<Refusal> {
            if (machine.wave_size == 64) return std::nullopt;
            return Refusal{"wave_size", "it needs 64 lanes"};
          },
          .text = [](const Config&, const Machine&) { return kText; },
          .problems = [](const Config&, const Machine&) { return ProblemSpace{{{"n", 1, 9}}}; },
          .job = [](const Case&) { return Job{kText, {}, {{"early", {1, 1, 1}, {128, 1, 1}}}}; },
          .expectations = [](const Case&, const Job&) { return std::vector<Expectation>{}; }};
}

TEST_CASE("a verification counts its launches and keeps its warnings") {
  const Verification result = verify(family_for_wave64(), target_named("gfx942"), {});
  CHECK((result.cases == 3 && result.launches == 3 && !result.counterexample));
  REQUIRE(result.warnings.size() == 1);
  CHECK(result.warnings[0].kind == finding::Kind::barrier_divergence);
}

TEST_CASE("a verification that would check nothing throws") {
  Family family = family_for_wave64();
  CHECK_FALSE(has_family(target_named("gfx1100"), family));
  CHECK_THROWS_AS(verify(family, target_named("gfx1100"), {}), Unsupported);
  const auto refused = [&](const char* cause) {
    CHECK_THROWS_WITH(verify(family, target_named("gfx942"), {}), contains(cause));
    family = family_for_wave64();
  };
  family.budget = {};
  refused("has a budget");
  family.is_quick = [](const Config&, const Machine&) { return false; };
  refused("none was found that is quick");
  family.space.push_back({"b", {}});
  refused("b has no values");
  family.problems = [](const Config&, const Machine&) { return ProblemSpace{{{"n", 9, 1}}}; };
  refused("the range of n is empty");
  family.job = [](const Case&) { return Job{kText}; };
  CHECK_THROWS_WITH(replay(family, {&machine_for(target_named("gfx942")), {{"a", 1}}}),
                    contains("no launch"));
  refused("no job of early has a launch");
}

}  // namespace
}  // namespace wavecheck::harness
