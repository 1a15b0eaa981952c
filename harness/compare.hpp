#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/job.hpp"
#include "harness/tensor.hpp"

namespace wavecheck::harness {

struct Owner {
  std::int64_t workgroup = 0, wave = 0, lane = 0;
};

// The results that rounding can give.
struct Bound {
  double low, high;
  bool or_nan = false;

  static Bound anything();
  // All from the least to the greatest of these; anything if only some of them are NaN.
  static Bound spanning(std::span<const double> values);

  [[nodiscard]] bool admits(double value) const;
};

// What one output tensor must hold after a job.
struct Expectation {
  std::size_t buffer = 0;  // an index into Job::buffers
  Tensor tensor;
  std::vector<double> values;
  // If there are none, values must be equal, down to the sign of a zero. Any NaN equals any NaN.
  std::vector<Bound> bounds;
  // Who writes the element at these coordinates; optional.
  std::function<Owner(std::span<const std::int64_t>)> owner;
  // The map of wrong elements has the last so many axes across, and the others down.
  std::size_t axes_across = 1;
};

// Describes what is wrong with the buffers that a job left, if anything is. Bytes that belong to
// no expectation must be as they were.
std::optional<std::string> compare(const Job& job, std::span<const Buffer> after,
                                   std::span<const Expectation> expectations);

struct WrongElement {
  std::size_t buffer;       // an index into Job::buffers
  std::uint64_t offset;     // in bytes
  std::string_view format;  // empty for a byte outside the outputs
};

// The first that `compare` names.
std::optional<WrongElement> first_wrong_element(const Job& job, std::span<const Buffer> after,
                                                std::span<const Expectation> expectations);

}  // namespace wavecheck::harness
