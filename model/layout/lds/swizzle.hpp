// Where the elements of a row-major tile lie in LDS.
//
// An XOR swizzle moves whole vectors: the vector's index is XORed with its row's phase, which is
// (row / rows_per_phase) mod phases. With 8 columns, vectors of 2 and 4 phases, the rows hold
//
//   01 23 45 67      23 01 67 45      45 67 01 23      67 45 23 01
//
// Vectors are counted through the tile, so the XOR may carry one into another row of its phase.
// Padding then leaves a gap after every few rows.
// The law: a swizzle permutes the tile, and keeps each vector whole and aligned.
#pragma once

#include <cstdint>

#include "model/layout/base/divisor.hpp"

namespace wavecheck::layout {

struct TileShape {
  std::int64_t rows, columns;
  std::int64_t element_bits;
  bool operator==(const TileShape&) const = default;
};

struct XorSwizzle {
  std::int64_t vector = 1;  // elements
  std::int64_t rows_per_phase = 1;
  std::int64_t phases = 1;  // a power of two; 1 is no swizzle
  bool operator==(const XorSwizzle&) const = default;
};

struct Padding {
  std::int64_t elements = 0;
  std::int64_t every_rows = 1;
  bool operator==(const Padding&) const = default;
};

// Whether the swizzle maps a tile of this shape onto itself. Its numbers must be positive.
bool permutes(const XorSwizzle& swizzle, const TileShape& shape);

class LdsLayout {
 public:
  static constexpr std::int64_t kMostElements = 1 << 24;

  // Throws std::invalid_argument unless the swizzle permutes the tile.
  explicit LdsLayout(TileShape shape, XorSwizzle swizzle = {}, Padding padding = {});

  const TileShape& shape() const { return shape_; }
  const XorSwizzle& swizzle() const { return swizzle_; }
  const Padding& padding() const { return padding_; }
  std::int64_t bytes() const;  // up to the last element

  // In elements from the start of the tile. Unchecked, for inner loops.
  std::int64_t offset(std::int64_t row, std::int64_t column) const {
    const auto plain = static_cast<std::uint32_t>(row * shape_.columns + column);
    const std::uint32_t phase = static_cast<std::uint32_t>(row) / rows_per_phase_ & phase_mask_;
    const std::uint32_t moved = (plain / vector_ ^ phase) * vector_.value() + plain % vector_;
    return moved + moved / padded_run_ * padding_.elements;
  }
  std::int64_t byte_address(std::int64_t row, std::int64_t column) const {
    return offset(row, column) * shape_.element_bits / 8;
  }

  // The largest power of two of elements that is always consecutive and aligned along a row.
  std::int64_t widest_vector() const;

 private:
  TileShape shape_;
  XorSwizzle swizzle_;
  Padding padding_;
  Divisor vector_, rows_per_phase_, padded_run_;
  std::uint32_t phase_mask_;
};

}  // namespace wavecheck::layout
