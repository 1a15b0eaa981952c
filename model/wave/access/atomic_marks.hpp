#pragma once

#include <array>

#include "model/wave/alu/marks/float_codes.hpp"
#include "model/wave/state/float_marks.hpp"
#include "model/wave/state/located.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// Carries the marks of made floats through one step of emit_atomic, which may also make one.
class AtomicMarks {
 public:
  AtomicMarks(Wave& wave, const Step* step) : wave_(wave), step_(step) {}

  // Comes before a group's lanes, and says whether they are to be followed.
  [[nodiscard]] bool begin(const LaneGroup& group);
  // After the lane has done its work, in which it found `old`.
  void follow(const LaneGroup& group, u32 lane, u64 old) {
    if (has_lane(suspects_, lane) || is_large_(static_cast<u32>(old >> top_shift_)) != 0)
      follow_suspect(group, lane, old);
  }
  // The same after all lanes, whose old values are in the staging rows.
  void follow_all(const LaneGroup& group);
  // For a step that returns the old values, after all its lanes.
  void set_returned() const;

 private:
  using Marks = std::array<Mark, 2>;  // for each dword

  [[nodiscard]] LaneMask large_lanes(Row rows) const;
  void follow_suspect(const LaneGroup& group, u32 lane, u64 old);
  [[nodiscard]] Marks after_arithmetic(u32 lane, u64 old, u64 updated, Marks stored) const;
  [[nodiscard]] Marks after_choice(u32 lane, u64 old, u64 updated, Marks stored) const;

  Wave& wave_;
  const Step* step_;
  // A sum is invalid only if a term is, or has the greatest exponent.
  FloatTest is_large_;
  u32 top_shift_ = 0;      // gives the dword that it tests
  LaneMask suspects_ = 0;  // the lanes that may meet a mark, or whose operand is large
  std::array<MarkRow, 2> returned_;
};

}  // namespace wavecheck::wave
