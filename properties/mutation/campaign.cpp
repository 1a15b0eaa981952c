#include "properties/mutation/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wavecheck::mutation {

namespace {

// Of the disputed ones, clang's own code has all sorts but one.
std::vector<finding::Finding> findings_of(const Subject& subject, const Target& target,
                                          std::span<const std::byte> code) {
  std::vector<finding::Finding> findings = run(subject, target, code);
  std::erase_if(findings, [](const finding::Finding& one) {
    return one.symptom == finding::Symptom::disputed &&
           one.message.find("a page fault would replay") == std::string::npos;
  });
  return findings;
}

}  // namespace

void run_mutants(const Subject& subject, const Target& target, std::size_t stride, Tally& tally) {
  const std::vector<std::byte> code = code_object_of(subject, target);
  const Listing listing = listing_of(target, code);
  const Trace trace = trace_of(subject, target, code);
  // Gives whether the checkers and the argument agree.
  const auto judge = [&](const Mutant& mutant, Argument argument) {
    const auto findings = findings_of(subject, target, mutated(code, mutant));
    const bool has_error = !std::ranges::all_of(findings, &finding::Finding::suppressed);
    if (findings.empty() == is_harmless(argument) &&
        has_error == (argument > Argument::source_for_replay))
      return true;
    tally.disagreements.push_back(
        fmt::format("{} on {}: {}: the argument is number {}, but {}", subject.name, target.name,
                    mutant.description, static_cast<int>(argument),
                    findings.empty() ? "nothing is reported" : findings[0].message));
    return false;
  };

  const Mutant original{Mutant::Kind::wait, "the original"};
  judge(original, argue(target, listing, trace, original));
  judge(original, Argument::never_runs);

  std::vector<Mutant> mutants = mutants_of(target, listing);
  std::erase_if(mutants, [](const Mutant& one) { return one.kind == Mutant::Kind::wait_state; });
  for (std::size_t i = 0; i < mutants.size(); i += stride) {
    const Argument argument = argue(target, listing, trace, mutants[i]);
    if (!judge(mutants[i], argument)) continue;
    Tally::Counts& counts = tally.counts[mutants[i].kind];
    ++(is_harmless(argument)                     ? counts.harmless
       : argument == Argument::source_for_replay ? counts.disputed
                                                 : counts.reported);
    if (argument == Argument::never_runs) ++tally.never_run;
  }
}

}  // namespace wavecheck::mutation
