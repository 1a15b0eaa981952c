#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "model/wave/state/call_stack.hpp"
#include "model/wave/state/registers.hpp"
#include "model/wave/state/step.hpp"
#include "model/wave/state/straddle.hpp"

namespace wavecheck::wave {

class Barriers;
struct WorkerState;
class Shadow;

// LDS, or the scratch of all lanes of a wave.
struct Segment {
  std::byte* data = nullptr;
  u32 bytes = 0;  // for each lane, in scratch
  u32 lane_stride = 0;
};

// The whole state of a wave, as plain data, so that it can be suspended at any step.
struct Wave {
  enum class State { running, at_barrier, ended };

  std::array<u32, kSlots> slots;
  LaneMask all_lanes;
  u32 lane_count;
  i32 budget;   // backward branches left before it yields
  bool polled;  // in this turn it slept, or read again a value that it may be waiting on
  State state;
  const Step* next;
  WaveId id;
  std::array<u64, 31> last_polls;  // hashes of the address and value of recent polls
  Segment lds;
  Segment scratch;
  WorkerState* worker;
  Barriers* barriers;
  Shadow* shadow;  // null unless definedness is tracked
  Step::Merge* merge;
  StraddlingLoad straddling_load;
  CallStack calls;
  alignas(64) std::array<u32, kRows * kMaxLanes> rows;

  u32* row(Row index) { return &rows[index * kMaxLanes]; }

  template <class T>
  [[nodiscard]] T scalar(Slot slot) const {
    T value;
    std::memcpy(&value, &slots[slot], sizeof value);
    return value;
  }
  template <class T>
  void set_scalar(Slot slot, T value) {
    std::memcpy(&slots[slot], &value, sizeof value);
  }

  // Reads with the width that set_mask writes, so that the host CPU can forward the store.
  [[nodiscard]] LaneMask mask(Slot slot) const {
    return lane_count == kMaxLanes ? scalar<u64>(slot) : slots[slot];
  }
  void set_mask(Slot slot, LaneMask lanes) {
    if (lane_count == kMaxLanes)
      set_scalar(slot, lanes);
    else
      slots[slot] = static_cast<u32>(lanes);
  }
  [[nodiscard]] LaneMask exec() const { return mask(kExec); }
};

// Ends the wave's turn. Its next one begins with `next`.
inline const Step* yield(Wave& wave, const Step* next) {
  wave.next = next;
  return nullptr;
}

}  // namespace wavecheck::wave
