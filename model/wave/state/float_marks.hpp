// Which bytes of a wave's registers belong to a NaN or an infinity that a kernel made. See
// model/memory/made_floats.hpp.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "model/memory/made_floats.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/state/registers.hpp"

namespace wavecheck::wave {

struct Operation;

// Of one dword. If it holds several such floats, they are all put down to one birth.
struct Mark {
  memory::Birth birth;
  u8 bytes;         // bit i: byte i is the top byte of one
  bool overflowed;  // it was born as an infinity, from a result that was too large

  explicit operator bool() const { return bytes != 0; }
  [[nodiscard]] bool is_on(u32 byte) const { return (bytes >> byte & 1) != 0; }
  [[nodiscard]] Mark moved_to(u32 others) const {
    return {birth, static_cast<u8>(others), overflowed};
  }
  void add(Mark other) { *this = bytes != 0 ? moved_to(bytes | other.bytes) : other; }
};

// Whether this can be the top byte of a NaN or an infinity, in any format.
constexpr bool may_top_invalid_float(u8 byte) { return (byte & 0x7c) == 0x7c || byte == 0x80; }

// The marks of a result, before it is written.
class MarkRow {
 public:
  [[nodiscard]] LaneMask lanes() const { return lanes_; }
  [[nodiscard]] Mark at(u32 lane) const { return has_lane(lanes_, lane) ? marks_[lane] : Mark{}; }

  void add(u32 lane, Mark mark) {
    if (!mark) return;
    if (!has_lane(lanes_, lane)) marks_[lane] = {};
    marks_[lane].add(mark);
    lanes_ |= lane_bit(lane);
  }

 private:
  LaneMask lanes_ = 0;
  std::array<Mark, kMaxLanes> marks_;
};

// A comparison that has met NaNs which a kernel made.
struct NanTest {
  const Operation* comparison;
  u32 quiet_nan;  // of the operands' format; the high dword, for doubles
  MarkRow nans;
};

// Most waves never have a mark. Their steps only ask any(), and the tables stay untouched.
class FloatMarks {
 public:
  // Whether the wave has had a mark.
  [[nodiscard]] bool any() const { return any_; }
  void reset() { any_ = false; }

  // The lanes that have a mark in any of `count` rows.
  [[nodiscard]] LaneMask lanes(u32 first, u32 count = 1) const {
    LaneMask marked = 0;
    for (u32 row = first; any_ && row < first + count; ++row) marked |= lanes_[row];
    return marked;
  }
  [[nodiscard]] Mark at(u32 row, u32 lane) const {
    return has_lane(lanes(row), lane) ? rows_[row][lane] : Mark{};
  }
  void clear(u32 first, u32 count, LaneMask written) {
    for (u32 row = first; any_ && row < first + count; ++row) lanes_[row] &= ~written;
  }
  void set(u32 row, LaneMask written, Mark mark);
  void set(u32 row, LaneMask written, const MarkRow& marks);

  [[nodiscard]] Mark scalar(u32 slot) const { return any_ ? slots_[slot] : Mark{}; }
  void set_scalar(u32 slot, Mark mark) {
    if (mark) begin();
    if (any_) slots_[slot] = mark;
  }

  // The wave's latest, oldest first. Only if any().
  [[nodiscard]] std::vector<NanTest>& nan_tests() { return *nan_tests_; }

 private:
  void begin();

  std::unique_ptr<std::vector<NanTest>> nan_tests_;
  bool any_ = false;
  std::array<Mark, kSlots> slots_;
  std::array<LaneMask, kRows> lanes_;
  std::array<std::array<Mark, kMaxLanes>, kRows> rows_;
};

}  // namespace wavecheck::wave
