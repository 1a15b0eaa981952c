// Runs the mutants of a kernel under all checks, and sets each verdict beside its argument.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "properties/mutation/argument.hpp"

namespace wavecheck::mutation {

struct Tally {
  struct Counts {
    int reported = 0, disputed = 0, harmless = 0;
  };

  std::map<Mutant::Kind, Counts> counts;
  int never_run = 0;
  // Harmful and not reported, or reported and harmless.
  std::vector<std::string> disagreements;
};

// Takes every `stride`th mutant but those of s_nop.
void run_mutants(const Subject& subject, const Target& target, std::size_t stride, Tally& tally);

}  // namespace wavecheck::mutation
