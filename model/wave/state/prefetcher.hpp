#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "model/wave/base/lanes.hpp"

namespace wavecheck::wave {

// Prefetches for the next workgroup, since waves' accesses are too scattered for the host's own
// prefetcher. It guesses that each access moves as far as it did from the last workgroup to this.
class Prefetcher {
 public:
  void next_workgroup() { count_ = 0; }

  // Each lane accesses `bytes` at data + offsets[lane]. The lane `leader` is active.
  template <u32 Lanes>
  WAVECHECK_INLINE void see(const std::byte* data, const u32* offsets, u32 leader, u32 bytes) {
    const auto base = reinterpret_cast<std::uintptr_t>(data);
    const std::uintptr_t ahead =
        base + distance(base + offsets[leader],
                        offsets[Lanes - 1] - offsets[0] < Lanes * bytes ? kAlongRun : kAlongRow);
    // Scalar loads of the offsets are cheaper than taking them out of vector registers.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    for (u32 lane = 0; lane < Lanes; lane += 32) {
      fetch(ahead + offsets[lane]);
      fetch(ahead + offsets[lane + 16]);
      fetch(ahead + offsets[lane + 31]);
    }
    if (bytes > 4)
      for (u32 lane = 4; lane < Lanes; lane += 4) fetch(ahead + offsets[lane]);
  }

  // The whole wave accesses these bytes.
  WAVECHECK_INLINE void see_run(const std::byte* run, u32 bytes) {
    const auto place = reinterpret_cast<std::uintptr_t>(run);
    const std::uintptr_t ahead = place + distance(place, kAlongRun);
    for (u32 done = 0; done < bytes; done += 2 * kCacheLine) {
      fetch(ahead + done);
      fetch(ahead + done + kCacheLine);
    }
  }

 private:
  // How far ahead to fetch. Past the remembered accesses, guess that the workgroup goes on `along`.
  WAVECHECK_INLINE std::uintptr_t distance(std::uintptr_t place, u32 along) {
    return count_ < earlier_.size() ? place - std::exchange(earlier_[count_++], place) : along;
  }

  WAVECHECK_INLINE static void fetch(std::uintptr_t guess) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie in no object
    __builtin_prefetch(reinterpret_cast<const void*>(guess));
  }

  static constexpr u32 kCacheLine = 64;
  static constexpr u32 kAlongRun = 1024;
  static constexpr u32 kAlongRow = 128;

  std::size_t count_ = 0;                     // of this workgroup's accesses
  std::array<std::uintptr_t, 64> earlier_{};  // the last workgroup's first accesses
};

}  // namespace wavecheck::wave
