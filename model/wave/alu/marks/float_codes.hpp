// Tests for NaNs and infinities that work on bits, for all floats of a dword at once.
#pragma once

#include <algorithm>

#include "model/number/format.hpp"
#include "model/wave/lowering/lane_types.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// Sets the top bit of each float that passes. The test is a sum that carries into that bit.
struct FloatTest {
  u32 flipped = 0;
  u32 mask = 0;
  u32 addend = 0;
  u32 either_top = ~0U;  // clear if the top bit must be set too, rather than being a sign
  u32 tops = 0;

  [[nodiscard]] WAVECHECK_INLINE constexpr u32 operator()(u32 word) const {
    word ^= flipped;
    return ((word & mask) + addend) & (word | either_top) & tops;
  }
  // For the floats whose top bits are among these.
  [[nodiscard]] constexpr FloatTest only(u32 top_bits) const {
    return {flipped, mask, addend, either_top, tops & top_bits};
  }
};

// A double is tested by its high dword. Nothing passes in a format that has no NaN.
struct FloatCodes {
  number::Format format;
  FloatTest invalid;  // a NaN or an infinity
  FloatTest nan;

  constexpr explicit FloatCodes(const number::Format& of) : format(of) {
    if (!format.has_nan()) return;
    const int width = std::min(format.bits, 32);
    const u32 ones = ~0U / (~0U >> (32 - width));  // the lowest bit of each float
    const u32 tops = ones << (width - 1);
    if (format.has_infinity()) {
      const u32 exponent_ones = tops >> format.exponent_bits;
      invalid = {.mask = ~tops, .addend = exponent_ones, .tops = tops};
      nan = {.mask = ~tops, .addend = exponent_ones - ones, .tops = tops};
    } else {
      const bool fnuz = format.kind == number::Kind::fnuz;
      invalid = nan = {fnuz ? ~tops : 0, ~tops, ones, format.has_sign() && !fnuz ? ~0U : 0, tops};
    }
  }
};

// Of each element, in a packed type.
const FloatCodes& codes_of(Type type);

// False if no float of `count` rows passes, in any lane. This is quicker than lanes_passing.
bool may_any_pass(const Wave& wave, const u32* rows, u32 count, const FloatTest& test);
LaneMask lanes_passing(const Wave& wave, const u32* row, const FloatTest& test);

}  // namespace wavecheck::wave
