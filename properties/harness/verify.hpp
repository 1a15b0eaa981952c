// Checks a family's property on generated cases, and shrinks the first failure.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "properties/harness/family.hpp"
#include "properties/harness/model_runner.hpp"

namespace wavecheck::harness {

// A case depends on the seed and its own number alone, so a failure is also the last of a run that
// has just enough cases to reach it, on any number of threads.
struct Plan {
  std::uint64_t seed = 1;
  std::size_t cases = 400;
  unsigned threads = 0;                                 // 0: one for each core
  std::function<void(std::size_t passed)> on_progress;  // called on the caller's thread
};

struct Counterexample {
  Case shrunk;
  std::size_t shrinks = 0;
  Failure failure;  // of the shrunk case, and of the kind that the first one had
};

struct Verification {
  std::size_t configs = 0;  // none if the target lacks the family
  std::size_t cases = 0;    // the one that failed is the last
  std::optional<Counterexample> counterexample;
};

// Throws Unsupported, or toolchain::CompileError. rapidcheck has global state, so only one thread
// may be in here at a time.
Verification verify(const Family& family, const Target& target, const Plan& plan);

// The config, the problem and what went wrong, in whole lines.
std::string to_text(const Counterexample& counterexample);

}  // namespace wavecheck::harness
