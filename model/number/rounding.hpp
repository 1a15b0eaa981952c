// From a double to the code of a narrower format, in one rounding.
#pragma once

#include <cstdint>

#include "model/number/format.hpp"

namespace wavecheck::number {

enum class Rounding { nearest_even, toward_zero, toward_positive, toward_negative, stochastic };

// What becomes of a value beyond the largest finite one. Formats without NaN always saturate.
enum class Overflow {
  // Infinity, or NaN if there is none. As in IEEE 754, a finite value that is rounded toward zero
  // stops at the largest finite one.
  propagate,
  saturate,         // the largest finite value, for an infinity too
  saturate_finite,  // the same, but an infinity propagates
};

// Stochastic rounding adds random / 2^32 units in the last place to the magnitude, then truncates.
// A NaN becomes the format's quiet NaN of the same sign, or 0 if it has none. E8M0 turns a negative
// value into NaN, and anything below 2^-127 (zero too) into 2^-127. E5M3 takes the magnitude.
std::uint64_t encode(const Format& format, double value, Rounding rounding = Rounding::nearest_even,
                     Overflow overflow = Overflow::propagate, std::uint32_t random = 0);

}  // namespace wavecheck::number
