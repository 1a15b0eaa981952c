#pragma once

#include <span>
#include <unordered_set>

#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {

// Detects a workgroup that spins for ever. Each time that the workgroup yields, this hashes the
// registers, scratch and LDS of each wave. If all the hashes have been seen before, several times
// in a row, only a write from outside the workgroup could end the loop.
class Repetition {
 public:
  void restart();

  // Call this each time that the workgroup yields. If it has accessed memory that others can
  // change, it may just be waiting for them, so it is hashed only if they all wait too.
  void note(std::span<Wave* const> waves, u32 vgprs, WorkerState::Reach reach, bool all_wait);

  [[nodiscard]] bool goes_in_circles() const { return repeats_ >= kEnough; }
  // Who else can change the memory that the workgroup has accessed since it began to repeat.
  [[nodiscard]] WorkerState::Reach reach() const { return reach_; }
  // A hash of the waves' states when they were last hashed.
  [[nodiscard]] u64 latest_state() const { return latest_state_; }

 private:
  static constexpr u32 kEnough = 3;

  std::unordered_set<u64> seen_;
  u64 rounds_ = 0;
  u64 next_look_ = 0;
  u64 latest_state_ = 0;
  u32 repeats_ = 0;
  WorkerState::Reach reach_ = WorkerState::Reach::workgroup;
};

}  // namespace wavecheck::wave
