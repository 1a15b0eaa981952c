// Loops over lanes.
#pragma once

#include <array>
#include <bit>

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/base/types.hpp"

// A lane reads and writes only its own elements, so the loop vectorises although rows may alias.
#ifdef __clang__
#define WAVECHECK_LANES_ARE_INDEPENDENT \
  _Pragma("clang loop vectorize(assume_safety) interleave_count(2) unroll(disable)")
#define WAVECHECK_LANES_ARE_ONE_VECTOR \
  _Pragma("clang loop vectorize(assume_safety) vectorize_width(32) unroll(disable)")
#define WAVECHECK_INLINE_CALLS [[clang::always_inline]]
#else
#define WAVECHECK_LANES_ARE_INDEPENDENT _Pragma("GCC ivdep")
#define WAVECHECK_LANES_ARE_ONE_VECTOR _Pragma("GCC ivdep")
#define WAVECHECK_INLINE_CALLS  // GCC's flatten reaches all the way down
#endif

// For a lambda that a function compiled for a CPU level calls.
#define WAVECHECK_INLINE_LAMBDA __attribute__((always_inline))

namespace wavecheck::wave {

// Waves have one or two blocks of lanes. A fixed inner count leaves no remainder loop.
constexpr std::size_t kLaneBlock = 32;

template <class Body>
WAVECHECK_INLINE void for_all_lanes(u32 lane_count, Body body) {
  std::size_t first = 0;
  do {
    WAVECHECK_LANES_ARE_INDEPENDENT
    for (std::size_t lane = 0; lane < kLaneBlock; ++lane) body(first + lane);
    first += kLaneBlock;
  } while (first < lane_count);
}

inline constexpr auto kLaneBits = [] {
  std::array<u32, kLaneBlock> bits{};
  for (u32 lane = 0; lane < kLaneBlock; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

// Also passes `body` a word of all ones for a lane in the mask, and zero for the others.
template <class Body>
WAVECHECK_INLINE void for_all_lanes(u32 lane_count, LaneMask mask, Body body) {
  std::size_t first = 0;
  do {
    const auto block = static_cast<u32>(mask >> first);
    WAVECHECK_LANES_ARE_INDEPENDENT
    for (std::size_t lane = 0; lane < kLaneBlock; ++lane)
      body(first + lane, (block & kLaneBits[lane]) != 0 ? ~0U : 0U);
    first += kLaneBlock;
  } while (first < lane_count);
}

WAVECHECK_INLINE u32 first_lane(LaneMask mask) { return static_cast<u32>(std::countr_zero(mask)); }
WAVECHECK_INLINE LaneMask lane_bit(std::size_t lane) { return LaneMask{1} << lane; }
WAVECHECK_INLINE bool has_lane(LaneMask mask, std::size_t lane) { return (mask >> lane & 1) != 0; }

// One by one, from the lowest.
template <class Body>
WAVECHECK_INLINE void for_each_lane(LaneMask mask, Body body) {
  for (; mask != 0; mask &= mask - 1) body(first_lane(mask));
}

}  // namespace wavecheck::wave
