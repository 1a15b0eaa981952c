#pragma once

#include <span>
#include <string>

#include "crosscheck/verdict.hpp"

namespace wavecheck::crosscheck {

// The first few cases of each family that did not agree, each with whom that lies. `kernels`
// is the folder of the sources, unless they are those built in.
std::string disagreements(const Results& results, std::span<const Verdict> verdicts,
                          const std::optional<std::string>& kernels);

// The card, a row for each family, and what the card could not check.
std::string summary(const Results& results, std::span<const Verdict> verdicts);

}  // namespace wavecheck::crosscheck
