#pragma once

#include <algorithm>
#include <array>

#include "model/memory/memory_shadow.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/state/float_marks.hpp"
#include "model/wave/state/registers.hpp"

namespace wavecheck::wave {

// The undefined bits of a dword.
struct Taint {
  u32 bits;
  memory::Origin origin;  // means nothing without bits

  bool operator==(const Taint&) const = default;
};

// Which bits of a wave's registers are undefined. A set bit is an undefined one.
//
// The tainted lanes of a row nearly always have the same taint, which is kept once. So code that
// meets undefined bits works on each set of like lanes, not on each lane.
class Shadow {
 public:
  static constexpr Taint kUnwritten{~0U, memory::kUnwrittenRegister};

  alignas(64) std::array<u32, kSlots> slots;
  std::array<memory::Origin, kSlots> slot_origins;
  memory::MemoryShadow* lds = nullptr;
  memory::MemoryShadow* scratch = nullptr;
  u32 scratch_written = 0;          // no lane has written at this offset or above
  LaneMask active_at_exchange = 0;  // EXEC when a value was last taken from an inactive lane
  FloatMarks floats;

  // Everything is undefined, but for the constant rows and slots.
  void reset(CpuLevel level = CpuLevel::baseline);

  // The lanes that have an undefined bit in any of `count` rows. Clean code reads only this.
  [[nodiscard]] LaneMask tainted(u32 first, u32 count = 1) const {
    LaneMask lanes = 0;
    for (u32 i = 0; i < count; ++i) lanes |= tainted_[first + i];
    return lanes;
  }

  void define(u32 first, u32 count, LaneMask lanes) {
    for (u32 row = first; row < first + count; ++row)
      define_each(std::array{row}, 0, block_of(row), lanes);
  }

  // The same for the rows `first + offsets[i]`. `blocks` is the union of their block_of.
  template <class Offsets>
  WAVECHECK_INLINE void define_each(const Offsets& offsets, std::size_t first, u64 blocks,
                                    LaneMask lanes) {
    for (const std::size_t offset : offsets) {
      tainted_[first + offset] &= ~lanes;
      last_written_[first + offset] = lanes;
    }
    changed_blocks_ |= blocks;
  }
  static constexpr u64 block_of(u32 row) { return u64{1} << row / kBlockRows; }

  // The lanes that the last write to the row reached, and perhaps more. The others are left over.
  [[nodiscard]] LaneMask last_written(u32 row) const { return last_written_[row]; }
  void count_as_written(u32 row, LaneMask lanes) { last_written_[row] |= lanes; }

  [[nodiscard]] Taint taint(u32 row, u32 lane) const {
    if (!has_lane(tainted_[row], lane)) return {};
    return has_lane(usual_[row].exceptions, lane) ? own_[row][lane] : usual_[row].taint;
  }
  [[nodiscard]] u32 bits(u32 row, u32 lane) const { return taint(row, lane).bits; }

  // Returns the taint of the first of `lanes`, and narrows `lanes` to those with the same taint.
  Taint take_alike(u32 row, LaneMask& lanes) const {
    const Taint first = taint(row, first_lane(lanes));
    const LaneMask exceptions = lanes & tainted_[row] & usual_[row].exceptions;
    if (first.bits == 0)
      lanes &= ~tainted_[row];
    else
      lanes = (first == usual_[row].taint ? lanes & tainted_[row] & ~exceptions : 0) |
              (exceptions != 0 ? exceptions_like(row, exceptions, first) : 0);
    return first;
  }

  // The greatest Origin among these lanes of `count` rows.
  [[nodiscard]] memory::Origin origin_in(u32 first, u32 count, LaneMask lanes) const;

  void set(u32 row, LaneMask lanes, Taint taint) {
    const LaneMask earlier = last_written_[row];  // one write may set its lanes in several calls
    define(row, 1, lanes);
    last_written_[row] |= earlier;
    if (taint.bits == 0) return;
    tainted_blocks_ |= block_of(row);
    Usual& usual = usual_[row];
    if (taint != usual.taint && (tainted_[row] & ~usual.exceptions) != 0)
      return set_beside_others(row, lanes, taint);
    usual = {usual.exceptions & ~lanes, taint};
    tainted_[row] |= lanes;
  }
  void set_bits(u32 row, u32 lane, u32 undefined,
                memory::Origin origin = memory::kUnwrittenRegister) {
    set(row, lane_bit(lane), {undefined, origin});
  }

  [[nodiscard]] Taint scalar_taint(u32 slot) const { return {slots[slot], slot_origins[slot]}; }
  // Also clears the slot's mark in `floats`.
  void set_scalar(u32 slot, Taint taint) {
    floats.set_scalar(slot, {});
    slots[slot] = taint.bits;
    slot_origins[slot] = taint.origin;
  }

  // `dwords` is 1 or 2.
  [[nodiscard]] u64 scalar_bits(Slot slot, u32 dwords) const {
    return slots[slot] | (dwords == 2 ? u64{slots[slot + 1]} << 32 : 0);
  }
  [[nodiscard]] memory::Origin scalar_origin(u32 first, u32 count) const;

  void set_scalar_bits(Slot slot, u32 dwords, u64 undefined,
                       memory::Origin origin = memory::kUnwrittenRegister) {
    set_scalar(slot, {static_cast<u32>(undefined), origin});
    if (dwords == 2) set_scalar(slot + 1U, {static_cast<u32>(undefined >> 32), origin});
  }

 private:
  static constexpr u32 kBlockRows = 32;
  static_assert(kRows % kBlockRows == 0 && kRows / kBlockRows < 64);

  struct Usual {
    LaneMask exceptions;  // lanes whose taint, if any, is in own_ instead
    Taint taint;
  };

  static void make_unwritten(Shadow& shadow);
  [[nodiscard]] LaneMask exceptions_like(u32 row, LaneMask exceptions, Taint taint) const;
  void set_beside_others(u32 row, LaneMask lanes, Taint taint);

  u64 changed_blocks_ = (u64{1} << kRows / kBlockRows) - 1;  // since the last reset
  u64 tainted_blocks_ = changed_blocks_;
  alignas(64) std::array<LaneMask, kRows> tainted_;
  std::array<LaneMask, kRows> last_written_;
  std::array<Usual, kRows> usual_;
  std::array<std::array<Taint, kMaxLanes>, kRows> own_;
};

}  // namespace wavecheck::wave
