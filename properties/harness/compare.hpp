#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "properties/harness/job.hpp"
#include "properties/harness/tensor.hpp"

namespace wavecheck::harness {

struct Owner {
  std::int64_t workgroup = 0, wave = 0, lane = 0;
};

// What one output tensor must hold after a job.
struct Expectation {
  std::size_t buffer = 0;  // an index into Job::buffers
  Tensor tensor;
  std::vector<double> values;
  // The error that each element may have. If there are none, values must be equal, down to the sign
  // of a zero. Any NaN equals any NaN.
  std::vector<double> bounds;
  // Who writes the element at these coordinates; optional.
  std::function<Owner(std::span<const std::int64_t>)> owner;
};

// Describes what is wrong with the buffers that a job left, if anything is. Bytes that belong to
// no expectation must be as they were.
std::optional<std::string> compare(const Job& job, std::span<const Buffer> after,
                                   std::span<const Expectation> expectations);

}  // namespace wavecheck::harness
