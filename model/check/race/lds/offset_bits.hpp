// The bits that are the same in the offsets of all bytes of some accesses to LDS.
//
// Where each thread has a column of its own, as in `counts[bin][thread]`, some bits of an offset
// are the wave's number, however the other bits are scattered. Those bits show that two waves never
// meet.
#pragma once

#include <bit>
#include <span>

#include "model/wave/base/lanes.hpp"

namespace wavecheck::check::race {

// The default is that of no access.
struct OffsetBits {
  u32 in_all = ~0U;
  u32 in_any = 0;

  WAVECHECK_INLINE static OffsetBits of(std::span<const u32, wave::kMaxLanes> offsets,
                                        wave::LaneMask lanes, u32 lane_bytes) {
    u32 in_all = ~0U, in_any = 0;
    if (lanes == ~wave::LaneMask{0}) {
      for (const u32 offset : offsets) {
        in_all &= offset;
        in_any |= offset;
      }
    } else {
      wave::for_all_lanes(wave::kMaxLanes, lanes, [&](std::size_t lane, u32 on) {
        in_all &= offsets[lane] | ~on;
        in_any |= offsets[lane] & on;
      });
    }
    // The bytes of a lane that is not aligned may differ from its first in any bit.
    const u32 within_lane = std::bit_ceil(lane_bytes) - 1;
    if ((in_any & within_lane) != 0) return {0, ~0U};
    return {in_all, in_any | within_lane};
  }

  void add(OffsetBits other) { *this = {in_all & other.in_all, in_any | other.in_any}; }
  // At most so many different offsets can be among them, in lanes of this size.
  [[nodiscard]] u64 most_offsets(u32 lane_bytes) const {
    if (in_any == ~0U) return ~u64{0};
    return u64{1} << std::popcount(in_any & ~in_all & ~(std::bit_ceil(lane_bytes) - 1));
  }
  // If not, the two share no byte.
  [[nodiscard]] bool may_meet(OffsetBits other) const {
    return ((in_all & ~other.in_any) | (other.in_all & ~in_any)) == 0;
  }
};

}  // namespace wavecheck::check::race
