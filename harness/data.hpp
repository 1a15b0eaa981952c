// What tensors are filled with.
#pragma once

#include <cstdint>

#include "harness/tensor.hpp"

namespace wavecheck::harness {

// From the easiest to read to the hardest, which is the order that shrinking prefers.
enum class Data {
  integers,   // from -99 to 99
  ties,       // -1, -0, 0 and 1
  fractions,  // from -2 to 2, with all the format's digits
  midpoints,  // of few digits, or next to such a number: where narrower formats round either way
  sprinkled,  // fractions, and one extreme in 64: a long sum is then not always NaN
  extremes,   // NaN, infinities, zeros, and the largest and smallest numbers
  any_bits,
};

// An element depends only on the seed and its coordinates. A tensor that shrinks thus keeps the
// rest of its values, and with them a failure that depends on them.
Codes generate_data(const Tensor& tensor, Data data, std::uint64_t seed);

}  // namespace wavecheck::harness
