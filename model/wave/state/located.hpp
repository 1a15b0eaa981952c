#pragma once

#include <array>
#include <cstddef>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::wave {

// Lanes that access one piece of host memory, at `data + offsets[lane]`.
struct LaneGroup {
  Space space;
  u32 bytes;  // less than the instruction's if a buffer's range, or the memory, ends first
  LaneMask lanes;
  std::byte* data;
  const memory::Allocation* allocation;
  u64 address;  // of `data`
};

// Where the lanes of the current memory instruction go. Active lanes in no group are dropped.
struct Located {
  alignas(64) std::array<u32, kMaxLanes> offsets;
  u32 group_count;
  bool whole;  // one group has all active lanes, uncut; inactive lanes' offsets are safe to read
  // If not null, lane i is at run + i * bytes, and that is safe to read for inactive lanes too.
  std::byte* run;
  std::array<LaneGroup, kMaxLanes> storage;

  [[nodiscard]] std::span<const LaneGroup> groups() const { return {storage.data(), group_count}; }

  void set_whole(const LaneGroup& group) {
    storage[0] = group;
    group_count = 1;
    whole = true;
    run = nullptr;
  }
};

}  // namespace wavecheck::wave
