#pragma once

#include <array>
#include <functional>

#include "model/wave/state/located.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// Carries undefined bits through one step of emit_atomic. It does nothing without a shadow.
class AtomicTracker {
 public:
  AtomicTracker(Wave& wave, const Step* step) : wave_(wave), step_(step) {}

  // Comes before a group's lanes, and says whether any of them meets undefined bits.
  [[nodiscard]] bool begin(const LaneGroup& group) const;
  // Calls `update`, which does the lane's work and gives the old value. Returns that.
  u64 track(const LaneGroup& group, u32 lane, const std::function<u64()>& update);
  // For a step that returns the old values, after all its lanes.
  void set_returned() const;

 private:
  Wave& wave_;
  const Step* step_;
  LaneMask tracked_ = 0;
  std::array<u64, kMaxLanes> returned_bits_;
  std::array<memory::Origin, kMaxLanes> returned_origins_;
};

}  // namespace wavecheck::wave
