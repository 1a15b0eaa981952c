// Several axes of a tensor that count as one, the last fastest. Plain C++: the host makes these.
//
// With lengths (2, 3) and strides (400, 100), index 4 has the digits (1, 1) and the offset 500.
#pragma once

#include "device/tile/basics.hpp"

namespace wavecheck::device {

// Divides numbers below 2^31 by a multiplication, since no GPU divides integers.
struct Divisor {
  unsigned value = 1, multiplier = 1, shift = 0;

  static constexpr Divisor of(unsigned value) {
    unsigned shift = 0;
    while (1ULL << shift < value) ++shift;
    return {value, static_cast<unsigned>((((1ULL << shift) - value) << 32) / value + 1), shift};
  }

  friend constexpr unsigned operator/(unsigned number, const Divisor& divisor) {
    const auto high = static_cast<unsigned>(1ULL * number * divisor.multiplier >> 32);
    return (high + number) >> divisor.shift;
  }
};

constexpr int kMostAxes = 5;

using Strides = Array<long long, kMostAxes>;  // in elements

struct Shape {
  // The last length may be rounded up to whole vectors, so that no vector spans two axes.
  Array<Divisor, kMostAxes> lengths;
  unsigned last_length = 1;  // before that
  unsigned size = 1;         // the product of the lengths
  unsigned unused = 0;       // leaves no padding in a kernel's arguments

  // The first digit is not wrapped, so an index past the end stays past it.
  template <int kRank>
  constexpr Array<unsigned, kMostAxes> digits(unsigned index) const {
    Array<unsigned, kMostAxes> digits{};
    for (int axis = kRank - 1; axis > 0; --axis) {
      const unsigned rest = index / lengths[axis];
      digits[axis] = index - rest * lengths[axis].value;
      index = rest;
    }
    digits[0] = index;
    return digits;
  }

  template <int kRank>
  constexpr long long offset(unsigned index, const Strides& strides) const {
    const auto at = digits<kRank>(index);
    long long offset = 0;
    for (int axis = 0; axis < kRank; ++axis) offset += at[axis] * strides[axis];
    return offset;
  }
};

}  // namespace wavecheck::device
