// Checks a family's property on generated cases, and shrinks the first failure.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/family.hpp"
#include "harness/model_runner.hpp"

namespace wavecheck::harness {

// The result is the same on any number of threads.
struct Plan {
  std::uint64_t seed = 1;
  Budget budget;         // what is 0 is the family's own
  unsigned threads = 0;  // 0: one for each core
  std::function<void(std::size_t passed, std::size_t all)>
      on_progress;             // called on the caller's thread
  std::int64_t wave_size = 0;  // 0: the target's usual one
};

struct Counterexample {
  Case shrunk;
  std::size_t shrinks = 0;
  Failure failure;  // of the shrunk case, and of the kind that the first one had
};

struct Verification {
  std::size_t configs = 0;
  std::size_t cases = 0;  // the one that failed is the last
  std::optional<Counterexample> counterexample;
  std::size_t launches = 0;
  std::set<std::string> kernels;
  std::vector<finding::Finding> warnings;    // one for each fault
  std::vector<finding::Finding> suppressed;  // likewise, by the default suppressions
};

// Whether the family's rules accept some config of its space on the target.
bool has_family(const Target& target, const Family& family);

// It never returns without having run a kernel. Throws Unsupported if the target lacks the family
// or an instruction is not modelled, toolchain::CompileError, and std::invalid_argument if there is
// no budget, no quick config or no launch. rapidcheck has global state, so only one thread may be
// in here at a time.
Verification verify(const Family& family, const Target& target, const Plan& plan);

// Compiles and checks one case, such as a user has written. Throws std::invalid_argument for a
// name that the family does not know, for a config or a problem that it refuses, and for a case
// without a launch.
std::optional<Failure> replay(const Family& family, const Case& tested);
// The same, with the counts and the warnings.
Verification verify_case(const Family& family, const Case& tested);

// The arguments of `wavecheck verify` that replay a case, quoted for a shell.
std::string replay_arguments(const Family& family, const Case& tested);

}  // namespace wavecheck::harness
