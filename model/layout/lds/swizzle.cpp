#include "model/layout/lds/swizzle.hpp"

#include <bit>

#include "model/layout/base/arithmetic.hpp"
#include "model/layout/base/reject.hpp"

namespace wavecheck::layout {

bool permutes(const XorSwizzle& swizzle, const TileShape& shape) {
  if (!std::has_single_bit(static_cast<std::uint64_t>(swizzle.phases)) ||
      shape.columns % swizzle.vector != 0)
    return false;
  // The XOR stays within an aligned block of `phases` vectors, which must not straddle two phases.
  const std::int64_t vectors_in_row = shape.columns / swizzle.vector;
  return swizzle.rows_per_phase * vectors_in_row % swizzle.phases == 0 &&
         shape.rows * vectors_in_row % swizzle.phases == 0;
}

LdsLayout::LdsLayout(TileShape shape, XorSwizzle swizzle, Padding padding)
    : shape_(shape), swizzle_(swizzle), padding_(padding) {
  require_within(shape.rows, 1, kMostElements, "the number of rows");
  require_within(shape.columns, 1, kMostElements, "the number of columns");
  require_within(shape.element_bits, 1, 128, "an element's size in bits");
  require_within(swizzle.vector, 1, shape.columns, "the swizzle's vector");
  require_within(swizzle.rows_per_phase, 1, shape.rows, "the number of rows per phase");
  require_positive(swizzle.phases, "the number of phases");
  require_within(padding.elements, 0, kMostElements, "the padding");
  require_within(padding.every_rows, 1, shape.rows, "the number of rows between pads");
  require_within(shape.rows * shape.columns, 1, kMostElements,
                 "the number of elements in the tile");
  if (!permutes(swizzle, shape))
    reject(
        "XOR with {} phases of {} rows and vectors of {} is not sure to permute a {}x{} tile: the "
        "vector must divide the row, and the phases must be a power of two that divides the "
        "number of vectors in one phase's rows and in the tile",
        swizzle.phases, swizzle.rows_per_phase, swizzle.vector, shape.rows, shape.columns);
  vector_ = Divisor(swizzle.vector);
  rows_per_phase_ = Divisor(swizzle.rows_per_phase);
  padded_run_ = Divisor(padding.every_rows * shape.columns);
  phase_mask_ = static_cast<std::uint32_t>(swizzle.phases - 1);
}

std::int64_t LdsLayout::bytes() const {
  const std::int64_t gaps = (shape_.rows - 1) / padding_.every_rows;
  return ((shape_.rows * shape_.columns + gaps * padding_.elements) * shape_.element_bits + 7) / 8;
}

std::int64_t LdsLayout::widest_vector() const {
  std::int64_t boundaries = shape_.columns;
  if (swizzle_.phases > 1 && swizzle_.rows_per_phase < shape_.rows) boundaries |= swizzle_.vector;
  if (padding_.every_rows < shape_.rows) boundaries |= padding_.elements;
  return boundaries & -boundaries;
}

}  // namespace wavecheck::layout
