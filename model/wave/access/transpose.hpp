// The exchange between lanes that ends a transposing load.
#pragma once

#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// Each lane has read `count()` elements. They go to as many neighbouring lanes, so that lane l gets
// element l % count() of each of count() source lanes: one for each element of its result.
//
// The source's number interleaves the bits of that element's index with those of l / count():
// `index_bits` of the one, `lane_bits` of the other, the rest of the one, the rest of the other.
// With four elements and bits 0 and 2, lane 5 gets element 1 of lanes 1, 5, 9 and 13.
struct Transpose {
  u32 element_bits;
  u32 dwords;
  u32 index_bits = 0;
  u32 lane_bits = 0;

  [[nodiscard]] constexpr u32 count() const { return 32 * dwords / element_bits; }

  [[nodiscard]] constexpr u32 source_lane(u32 lane, u32 index) const {
    const u32 low_indices = 1U << index_bits;
    const u32 low_groups = 1U << lane_bits;
    const u32 group = lane / count();
    return index % low_indices + group % low_groups * low_indices +
           (index - index % low_indices + group / low_groups * count()) * low_groups;
  }

  bool operator==(const Transpose&) const = default;
};

// docs/reference/data-movement.md gives the evidence for each.
constexpr Transpose kWave64Transpose16{16, 2, 0, 2};
constexpr Transpose kWave64Transpose8{8, 2, 0, 1};
constexpr Transpose kWave64Transpose6{6, 3};
constexpr Transpose kWave64Transpose4{4, 2};
constexpr Transpose kWave32Transpose16{16, 4};
constexpr Transpose kWave32Transpose8{8, 2, 2, 1};
constexpr Transpose kWave32Transpose6{6, 3, 2, 1};
constexpr Transpose kWave32Transpose4{4, 2, 3, 1};

// Writes all lanes of `dst`, unless EXEC is zero. `source` is temporary rows.
void emit_transpose(Lowering& lowering, Row dst, Row source, const Transpose& transpose);

}  // namespace wavecheck::wave
