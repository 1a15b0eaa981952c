// Checks a family's property on generated cases, and shrinks the first failure.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "harness/family.hpp"
#include "harness/model_runner.hpp"

namespace wavecheck::harness {

// The result is the same on any number of threads.
struct Plan {
  std::uint64_t seed = 1;
  Budget budget;         // what is 0 is the family's own
  unsigned threads = 0;  // 0: one for each core
  std::function<void(std::size_t passed, std::size_t all)>
      on_progress;  // called on the caller's thread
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

// Compiles and checks one case, such as a user has written. Throws std::invalid_argument for a
// name that the family does not know, and for a config or a problem that it refuses.
std::optional<Failure> replay(const Family& family, const Case& tested);

// The arguments of `wavecheck verify` that replay a case, quoted for a shell.
std::string replay_arguments(const Family& family, const Case& tested);

}  // namespace wavecheck::harness
