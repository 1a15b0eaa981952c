#pragma once

#include <span>
#include <unordered_set>

#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {

// Notices that a workgroup goes round in circles: whenever it steps aside, each of its waves has
// the registers, scratch and LDS that it had some time before.
class Repetition {
 public:
  void restart();

  // After each time that the workgroup has stepped aside. While it reads memory that others may
  // change, it is only looked at if `all_wait`.
  void note(std::span<Wave* const> waves, u32 vgprs, WorkerState::Reach reach, bool all_wait);

  [[nodiscard]] bool goes_in_circles() const { return repeats_ >= kEnough; }
  // The furthest that its accesses have gone since it began to repeat.
  [[nodiscard]] WorkerState::Reach reach() const { return reach_; }

 private:
  static constexpr u32 kEnough = 3;

  std::unordered_set<u64> seen_;
  u64 rounds_ = 0;
  u64 next_look_ = 0;
  u32 repeats_ = 0;
  WorkerState::Reach reach_ = WorkerState::Reach::workgroup;
};

}  // namespace wavecheck::wave
