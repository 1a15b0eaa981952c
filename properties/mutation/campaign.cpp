#include "properties/mutation/campaign.hpp"

#include <fmt/core.h>

namespace wavecheck::mutation {

void run_mutants(const Subject& subject, const Target& target, std::size_t stride, Tally& tally) {
  const std::vector<std::byte> code = code_object_of(subject, target);
  const Listing listing = listing_of(target, code);
  const Trace trace = trace_of(subject, target, code);
  // Gives whether the checkers and the argument agree.
  const auto judge = [&](const Mutant& mutant, Argument argument) {
    const auto findings = run(subject, target, mutated(code, mutant));
    if (findings.empty() == is_harmless(argument)) return true;
    tally.disagreements.push_back(fmt::format(
        "{} on {}: {}: {}", subject.name, target.name, mutant.description,
        findings.empty() ? "harmful, but not reported" : "harmless, but " + findings[0].message));
    return false;
  };

  const Mutant original{Mutant::Kind::wait, "the original"};
  judge(original, argue(target, listing, trace, original));
  judge(original, Argument::never_runs);

  std::vector<Mutant> mutants = mutants_of(target, listing);
  std::erase_if(mutants, [](const Mutant& one) { return one.kind == Mutant::Kind::wait_state; });
  for (std::size_t i = 0; i < mutants.size(); i += stride) {
    const Argument argument = argue(target, listing, trace, mutants[i]);
    if (judge(mutants[i], argument))
      ++(is_harmless(argument) ? tally.harmless[argument] : tally.reported[mutants[i].kind]);
  }
}

}  // namespace wavecheck::mutation
