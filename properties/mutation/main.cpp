// mutation [TARGET...]: deletes or weakens each barrier, wait and v_nop of the benchmark kernels.
#include <fmt/core.h>

#include <array>
#include <exception>

#include "properties/mutation/campaign.hpp"

namespace wavecheck::mutation {
namespace {

bool mutate_all(const Target& target) {
  Tally tally;
  for (const Subject& subject : benchmark_subjects(target)) run_mutants(subject, target, 1, tally);
  fmt::print("{}: {} disagreements; {} mutants never run\n", target.name,
             tally.disagreements.size(), tally.never_run);
  constexpr std::array kNames{"barriers", "waits", "s_nop", "v_nop", "s_wait_alu", "s_wait_xcnt"};
  for (const auto& [kind, counts] : tally.counts)
    fmt::print("  {}: {} reported, {} disputed, {} harmless\n",
               kNames.at(static_cast<std::size_t>(kind)), counts.reported, counts.disputed,
               counts.harmless);
  for (const std::string& disagreement : tally.disagreements) fmt::print("  {}\n", disagreement);
  return tally.disagreements.empty();
}

}  // namespace
}  // namespace wavecheck::mutation

int main(int argc, char** argv) try {
  using namespace wavecheck;
  std::vector<Target> targets;
  for (int i = 1; i < argc; ++i) targets.push_back(target_named(argv[i]));
  if (targets.empty()) targets = mutation::benchmark_targets();
  bool agree = true;
  for (const Target& target : targets) agree = mutation::mutate_all(target) && agree;
  return agree ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "mutation: error: %s\n", error.what());
  return 2;
}
