// A verdict for each config of a space, without compiling.
#pragma once

#include <cstdio>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "fuzz/space/space.hpp"
#include "harness/family.hpp"

namespace wavecheck::fuzz {

struct Validation {
  enum class Lines { none, text, json };

  std::string family;  // for the kernels' names
  std::function<std::optional<harness::Refusal>(const Config&)> rules;
  Lines lines = Lines::text;
  std::optional<std::uint64_t> sample;  // this many at random, not all in order
  std::uint64_t seed = 1;
};

struct Verdicts {
  std::uint64_t valid = 0;
  std::map<std::string, std::uint64_t> refused;  // by rule
};

// Writes a line for each config as it goes. Without a sample, the space must be one that counts.
Verdicts validate(const Space& space, const Validation& validation, std::FILE* out);

// "160 of 432 configs are valid", and a line for each rule, the commonest first.
std::string summary_of(const Verdicts& verdicts);

}  // namespace wavecheck::fuzz
