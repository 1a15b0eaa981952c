#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "model/wave/state/lanes.hpp"

namespace wavecheck::wave {

// Waves walk through memory too slowly, and in too many places, for the host to see where they go.
// But a workgroup mostly does what the last one did, a fixed distance further on.
class Prefetcher {
 public:
  void next_workgroup() { count_ = 0; }

  // Each lane accesses `bytes` at data + offsets[lane]. The lane `leader` is active.
  template <u32 Lanes>
  WAVECHECK_INLINE void see(const std::byte* data, const u32* offsets, u32 leader, u32 bytes) {
    auto ahead = reinterpret_cast<std::uintptr_t>(data);
    if (count_ < earlier_.size()) {
      const std::uintptr_t place = ahead + offsets[leader];
      ahead += place - std::exchange(earlier_[count_++], place);
    } else {
      // A long-lived workgroup will rather go on along its own rows.
      ahead += offsets[Lanes - 1] - offsets[0] < Lanes * bytes ? kAlongRun : kAlongRow;
    }
    // Scalar loads of the offsets are cheaper than taking them out of vector registers.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const auto fetch = [&](u32 lane) WAVECHECK_INLINE_LAMBDA {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the guess may lie in no object
      __builtin_prefetch(reinterpret_cast<const void*>(ahead + offsets[lane]));
    };
    for (u32 lane = 0; lane < Lanes; lane += 32) {
      fetch(lane);
      fetch(lane + 16);
      fetch(lane + 31);
    }
    if (bytes > 4)
      for (u32 lane = 4; lane < Lanes; lane += 4) fetch(lane);
  }

 private:
  static constexpr u32 kAlongRun = 1024;
  static constexpr u32 kAlongRow = 128;

  std::size_t count_ = 0;                     // of this workgroup's accesses
  std::array<std::uintptr_t, 64> earlier_{};  // where the first few of the last one went
};

}  // namespace wavecheck::wave
