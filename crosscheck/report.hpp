#pragma once

#include <span>
#include <string>

#include "crosscheck/verdict.hpp"

namespace wavecheck::crosscheck {

// The first few cases of each family that did not agree, each with whom that lies.
std::string disagreements(const Results& results, std::span<const Verdict> verdicts);

// The card, a row for each family, and what the card could not check.
std::string summary(const Results& results, std::span<const Verdict> verdicts);

}  // namespace wavecheck::crosscheck
