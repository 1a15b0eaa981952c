// Compares the model with the host on the kernels of one seed.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "properties/differential/execution.hpp"

namespace wavecheck::differential {

struct Difference {
  std::uint64_t seed;
  Build build;
  std::size_t index;  // among the seed's kernels
  Batch batch;        // that kernel alone
  Mismatch mismatch;
};

struct Tally {
  std::size_t runs = 0;     // of one build of one kernel, compared with the host
  std::size_t repeats = 0;  // at another CPU level, or with other threads and order
  std::vector<std::string> compiler_failures;  // one for each build of one kernel
  std::vector<Difference> differences;
};

// Every fourth seed flushes denormals.
Batch generate_batch(std::uint64_t seed, unsigned kernels);

Tally compare_seed(std::uint64_t seed, unsigned kernels, std::span<const Build> builds);

// A smaller kernel that also differs from the host, found within `attempts` candidates.
Difference shrink(Difference difference, unsigned attempts);

std::string summary_of(const Difference& difference);
// With the source, and the inputs of the thread whose value differs.
std::string describe(const Difference& difference);

}  // namespace wavecheck::differential
