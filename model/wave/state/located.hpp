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
  bool whole;  // there is one group, it is uncut, and the offsets of other lanes are safe to read
  // If not null, it is whole and lane i is at run + i * bytes, which is safe to read for any lane.
  // In code that nothing observes, only this and the group's lanes are then set.
  std::byte* run;
  std::array<LaneGroup, kMaxLanes> storage;

  [[nodiscard]] std::span<const LaneGroup> groups() const { return {storage.data(), group_count}; }

  void clear() {
    group_count = 0;
    whole = false;
    run = nullptr;
  }

  void set_whole(const LaneGroup& group) {
    storage[0] = group;
    group_count = 1;
    whole = true;
    run = nullptr;
  }
};

}  // namespace wavecheck::wave
