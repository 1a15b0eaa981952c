// Runs the mutants of a kernel under all checks, and sets each verdict beside its argument.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "properties/mutation/argument.hpp"

namespace wavecheck::mutation {

struct Tally {
  std::map<Mutant::Kind, int> reported;
  std::map<Argument, int> harmless;
  // Harmful and not reported, or reported and harmless.
  std::vector<std::string> disagreements;
};

// Takes every `stride`th mutant of the barriers and waits.
void run_mutants(const Subject& subject, const Target& target, std::size_t stride, Tally& tally);

}  // namespace wavecheck::mutation
