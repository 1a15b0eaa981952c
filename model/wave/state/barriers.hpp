// The barriers of one workgroup. A wave signals one, and later waits until it has completed.
#pragma once

#include <array>
#include <span>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::wave {

struct Wave;

class Barriers {
 public:
  // All waves that have not ended are members of this one. gfx1250's named barriers, from 1 to
  // kNamed, are told how many signals to expect, and release the waves that have joined them.
  static constexpr u32 kWorkgroup = kWorkgroupBarrier;
  static constexpr u32 kNamed = 16;

  struct Counts {
    u32 members = 0;
    u32 signals = 0;
  };

  void start(std::span<Wave* const> waves);

  [[nodiscard]] Counts counts(u32 barrier) const { return counts_[barrier]; }
  void expect(u32 barrier, u32 members) { counts_[barrier].members = members; }
  void initialise(u32 barrier, u32 members) { counts_[barrier] = {members}; }
  void signal(u32 barrier) {
    Counts& counts = counts_[barrier];
    if (++counts.signals >= counts.members) complete_if_full(barrier);
  }

  // Signals the workgroup's barrier, unless the wave could then pass it. Says whether it did.
  bool signal_if_must_wait(u32 wave) {
    Counts& counts = counts_[kWorkgroup];
    if (counts.signals + 1 >= counts.members || (completed_[0] >> wave & 1) != 0) return false;
    ++counts.signals;
    return true;
  }
  // For a wave whose next step waits for the workgroup's barrier: it will go on after that step.
  void pass_when_complete(u32 wave) { passing_ |= 1U << wave; }

  // The named barrier that a wave is a member of; kWorkgroup if there is none.
  [[nodiscard]] u32 joined_by(u32 wave) const { return joined_[wave]; }
  void join(u32 wave, u32 barrier);
  // Says whether the wave was the last member of its named barrier.
  bool leave(u32 wave);
  void wave_ended();

  // Says whether the barrier has completed since this wave last passed it.
  bool pass(u32 wave, bool named) {
    u32& completed = completed_[named ? 1 : 0];
    const bool passes = (completed >> wave & 1) != 0;
    completed &= ~(1U << wave);
    return passes;
  }

 private:
  static constexpr u32 kMostWaves = 32;

  void complete_if_full(u32 barrier);

  std::span<Wave* const> waves_;
  std::array<Counts, kNamed + 1> counts_{};
  std::array<u8, kMostWaves> joined_{};
  std::array<u32, 2> completed_{};  // waves that may pass: [0] the workgroup's, [1] a named one
  u32 passing_ = 0;                 // see pass_when_complete
};

}  // namespace wavecheck::wave
