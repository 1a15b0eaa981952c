// mutation [TARGET...]: deletes or weakens each barrier and each wait of the benchmark kernels.
#include <fmt/core.h>

#include <exception>

#include "properties/mutation/campaign.hpp"

namespace wavecheck::mutation {
namespace {

bool mutate_all(const Target& target) {
  Tally tally;
  for (const Subject& subject : benchmark_subjects(target)) run_mutants(subject, target, 1, tally);
  fmt::print(
      "{}: reported: {} barriers, {} waits; harmless: {} separate nothing, {} change nothing, {} "
      "are not needed yet, {} never run; disagreements: {}\n",
      target.name, tally.reported[Mutant::Kind::barrier], tally.reported[Mutant::Kind::wait],
      tally.harmless[Argument::separates_nothing], tally.harmless[Argument::changes_nothing],
      tally.harmless[Argument::not_needed_yet], tally.harmless[Argument::never_runs],
      tally.disagreements.size());
  for (const std::string& disagreement : tally.disagreements) fmt::print("  {}\n", disagreement);
  return tally.disagreements.empty();
}

}  // namespace
}  // namespace wavecheck::mutation

int main(int argc, char** argv) try {
  using namespace wavecheck;
  std::vector<Target> targets;
  for (int i = 1; i < argc; ++i) targets.push_back(target_named(argv[i]));
  if (targets.empty()) targets.assign(all_targets().begin(), all_targets().end());
  bool agree = true;
  for (const Target& target : targets) agree = mutation::mutate_all(target) && agree;
  return agree ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "mutation: error: %s\n", error.what());
  return 2;
}
