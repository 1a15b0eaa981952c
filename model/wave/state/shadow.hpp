#pragma once

#include <array>

#include "model/wave/state/lanes.hpp"
#include "model/wave/state/registers.hpp"

namespace wavecheck::wave {

// Which bits of a wave's registers are undefined. A set bit is an undefined one.
struct Shadow {
  std::array<u32, kSlots> slots;

  // Everything is undefined, but for the constant rows and slots.
  void reset() {
    slots.fill(~0U);
    slots[kZeroSlots] = slots[kZeroSlots + 1] = 0;
    tainted_.fill(~LaneMask{0});
    detailed_.fill(0);
    tainted_[kZeroRow] = tainted_[kLaneRow] = 0;
  }

  // The lanes of `count` rows that have any undefined bit. Clean code asks no more than this.
  [[nodiscard]] LaneMask tainted(Row first, u32 count = 1) const {
    LaneMask lanes = 0;
    for (u32 i = 0; i < count; ++i) lanes |= tainted_[first + i];
    return lanes;
  }

  void define(Row first, u32 count, LaneMask lanes) {
    for (u32 i = 0; i < count; ++i) tainted_[first + i] &= ~lanes;
  }

  [[nodiscard]] u32 bits(u32 row, u32 lane) const {
    if (!has_lane(tainted_[row], lane)) return 0;
    return has_lane(detailed_[row], lane) ? bits_[row][lane] : ~0U;
  }

  void set_bits(u32 row, u32 lane, u32 undefined) {
    tainted_[row] = (tainted_[row] & ~lane_bit(lane)) | (undefined != 0 ? lane_bit(lane) : 0);
    detailed_[row] |= lane_bit(lane);
    bits_[row][lane] = undefined;
  }

  // `dwords` is 1 or 2.
  [[nodiscard]] u64 scalar_bits(Slot slot, u32 dwords) const {
    return slots[slot] | (dwords == 2 ? u64{slots[slot + 1]} << 32 : 0);
  }

  void set_scalar_bits(Slot slot, u32 dwords, u64 undefined) {
    slots[slot] = static_cast<u32>(undefined);
    if (dwords == 2) slots[slot + 1] = static_cast<u32>(undefined >> 32);
  }

 private:
  std::array<LaneMask, kRows> tainted_;
  std::array<LaneMask, kRows> detailed_;  // other tainted lanes are wholly undefined
  std::array<std::array<u32, kMaxLanes>, kRows> bits_;
};

}  // namespace wavecheck::wave
