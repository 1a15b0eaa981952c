// The rule by which an instruction makes a NaN or an infinity, or passes one on.
//
//     1e30 * 1e30 = inf       made: no operand was invalid
//     inf - inf   = NaN       made: no operand was a NaN
//     NaN + 1     = NaN       passed on, with its operand's mark if that has one
//     1 / inf     = 0         the mark ends here
#pragma once

#include <span>

#include "model/wave/alu/marks/float_codes.hpp"
#include "model/wave/state/float_marks.hpp"

namespace wavecheck::wave {

// One number in each lane.
struct FloatPlace {
  const FloatCodes* codes;
  const u32* values;  // the first row of the operand that holds it
  Row row;            // under which its marks and undefined bits are kept
  u32 bit;            // its lowest, counted through the rows

  [[nodiscard]] u32 top_bit() const { return bit + static_cast<u32>(codes->format.bits) - 1; }
  [[nodiscard]] u32 top_dword() const { return top_bit() / 32; }
  [[nodiscard]] u32 top_byte() const { return top_bit() % 32 / 8; }
  [[nodiscard]] u64 code(u32 lane) const;
};

// One float of a result, with the numbers that it is computed from.
struct FloatElement {
  enum class Operation : u8 {
    computes,
    sums_products,
    divides,   // the first operand by the second
    converts,  // which may turn an infinity into a NaN, in a format without infinities
    passes,    // so it makes none
  };
  static constexpr std::size_t kMostOperands = 9;

  Operation operation;
  FloatPlace result;
  std::span<const FloatPlace> operands;

  // Those of `lanes` in which the result is a new NaN or infinity.
  [[nodiscard]] LaneMask lanes_making(const Wave& wave, LaneMask lanes) const;
  // Adds its marks in these lanes to those of the result's rows. A result that the shadow has as
  // undefined gets none.
  void mark(const Wave& wave, const Step* step, LaneMask lanes, std::span<MarkRow> rows) const;
};

}  // namespace wavecheck::wave
