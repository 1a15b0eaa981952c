// Cuts a wave's access to global memory into lines of 64 bytes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "model/check/race/line_table.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

using wave::LaneMask;

// Most often the lanes are a range, and a counted loop over them is much the faster.
template <class Visit>
void visit_lanes(LaneMask lanes, Visit visit) {
  if ((lanes & (lanes + 1)) != 0) return wave::for_each_lane(lanes, visit);
  for (u32 lane = 0, end = static_cast<u32>(std::countr_one(lanes)); lane < end; ++lane)
    visit(lane);
}

// The lanes whose bytes directly follow those of the lane before them.
inline LaneMask following_lanes(const wave::Access& access) {
  const LaneMask neighbours = access.lanes & access.lanes << 1;
  if (access.contiguous || neighbours == 0) return neighbours;
  LaneMask following = 0;
  for (u32 block = 0; block < wave::kMaxLanes && neighbours >> block != 0;
       block += wave::kLaneBlock) {
    const u32* offsets = &access.offsets[block];
    u32 lanes = 0;
    for (u32 lane = 1; lane < wave::kLaneBlock; ++lane)
      lanes |= offsets[lane] - offsets[lane - 1] == access.bytes ? wave::kLaneBits[lane] : 0;
    following |= LaneMask{lanes} << block;
  }
  return following & neighbours;
}

// Calls visit(begin, end) with the offsets of each group of lanes that follow one another.
template <class Visit>
void for_each_run(const wave::Access& access, Visit visit) {
  const LaneMask following = following_lanes(access);
  LaneMask firsts = access.lanes & ~following, lasts = access.lanes & ~(following >> 1);
  for (; firsts != 0; firsts &= firsts - 1, lasts &= lasts - 1) {
    const u32 first = wave::first_lane(firsts);
    const u32 begin = access.offsets[first];
    visit(begin, begin + (wave::first_lane(lasts) - first + 1) * access.bytes);
  }
}

// Calls visit(line, bytes) with a mask of the bytes that the access touches in that line. A line
// may come more than once. `start` is the offset of the access's base in its allocation.
template <class Visit>
void for_each_line(const wave::Access& access, u64 start, Visit visit) {
  u64 line = (start + access.offsets[wave::first_lane(access.lanes)]) / kLineBytes;
  u64 bytes = 0;
  for_each_run(access, [&](u32 run_begin, u32 run_end) {
    for_each_line_in(start + run_begin, start + run_end, [&](u64 next, u64 more) {
      if (next != line) visit(std::exchange(line, next), std::exchange(bytes, 0));
      bytes |= more;
    });
  });
  visit(line, bytes);
}

// The lanes that touch these bytes of the line.
inline LaneMask lanes_in(const wave::Access& access, u64 start, u64 line, u64 bytes) {
  LaneMask lanes = 0;
  wave::for_each_lane(access.lanes, [&](u32 lane) {
    const u64 at = std::max(start + access.offsets[lane], line * kLineBytes);
    const u64 end = start + access.offsets[lane] + access.bytes;
    if (at < end && at / kLineBytes == line && (bytes_in_line(at, end - at) & bytes) != 0)
      lanes |= wave::lane_bit(lane);
  });
  return lanes;
}

// One byte of what a lane stores. `stored` is as in wave::Access.
inline std::byte stored_byte(const u32* stored, u32 lane, u32 index) {
  return static_cast<std::byte>(stored[index / 4 * wave::kMaxLanes + lane] >> 8 * (index % 4));
}

using LineValues = std::array<std::byte, kLineBytes>;

// What a store puts into the line. Its other bytes are zeros.
inline LineValues values_in(const wave::Access& store, u64 start, u64 line) {
  LineValues values{};
  wave::for_each_lane(store.lanes, [&](u32 lane) {
    const u64 first = start + store.offsets[lane] - line * kLineBytes;  // it may wrap
    if (first + store.bytes - 1 >= kLineBytes + store.bytes - 1) return;
    for (u32 i = 0; i < store.bytes; ++i)
      if (first + i < kLineBytes) values[first + i] = stored_byte(store.stored, lane, i);
  });
  return values;
}

// Those of `bytes` in which the line at `data` does not hold the values.
inline u64 differing_bytes(const LineValues& values, const std::byte* data, u64 bytes) {
  u64 differing = 0;
  for (; bytes != 0; bytes &= bytes - 1) {
    const auto byte = static_cast<std::size_t>(std::countr_zero(bytes));
    differing |= u64{values[byte] != data[byte]} << byte;
  }
  return differing;
}

}  // namespace wavecheck::check::race
