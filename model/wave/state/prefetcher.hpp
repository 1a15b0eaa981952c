#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "model/wave/base/lanes.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// Waves' accesses are too scattered for the host's own prefetcher. This one guesses that each of a
// workgroup's first accesses moves as far to the next workgroup as it did from the last. Later ones
// are taken to be in a loop, and to move as far as in the wave's last iteration.
class Prefetcher {
 public:
  void next_workgroup() { count_ = 0; }

  // Each lane accesses `bytes` at data + offsets[lane]. The lane `leader` is active.
  template <u32 Lanes>
  WAVECHECK_INLINE void see(const Wave& wave, const Step* step, const std::byte* data,
                            const u32* offsets, u32 leader, u32 bytes) {
    const auto base = reinterpret_cast<std::uintptr_t>(data);
    const std::uintptr_t ahead = base + distance(wave, step, base + offsets[leader]);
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
  WAVECHECK_INLINE void see_run(const Wave& wave, const Step* step, const std::byte* run,
                                u32 bytes) {
    const auto place = reinterpret_cast<std::uintptr_t>(run);
    const std::uintptr_t ahead = place + distance(wave, step, place);
    fetch(ahead + bytes - 1);
    u32 done = 0;
    do {
      fetch(ahead + done);
      fetch(ahead + done + kCacheLine);
      done += 2 * kCacheLine;
    } while (done < bytes);
  }

  // Each block of 32 lanes accesses consecutive dwords, from its place on.
  template <std::size_t Blocks>
  WAVECHECK_INLINE void see_blocks(const Wave& wave, const Step* step,
                                   const std::array<std::byte*, Blocks>& places) {
    const std::uintptr_t ahead = distance(wave, step, reinterpret_cast<std::uintptr_t>(places[0]));
    for (const std::byte* place : places)
      for (const u32 byte : {0U, kCacheLine, 2 * kCacheLine - 1})
        fetch(reinterpret_cast<std::uintptr_t>(place) + ahead + byte);
  }

 private:
  // How far ahead to fetch.
  WAVECHECK_INLINE std::uintptr_t distance(const Wave& wave, const Step* step,
                                           std::uintptr_t place) {
    if (count_ < earlier_.size()) [[likely]]
      return place - std::exchange(earlier_[count_++], place);
    const std::uintptr_t key = reinterpret_cast<std::uintptr_t>(step) + wave.id.wave;
    return place - std::exchange(in_loops_[key % in_loops_.size()], place);
  }

  WAVECHECK_INLINE static void fetch(std::uintptr_t guess) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie in no object
    __builtin_prefetch(reinterpret_cast<const void*>(guess));
  }

  static constexpr u32 kCacheLine = 64;

  std::size_t count_ = 0;                        // of this workgroup's accesses
  std::array<std::uintptr_t, 64> earlier_{};     // the last workgroup's first accesses
  std::array<std::uintptr_t, 2048> in_loops_{};  // the last access of each step and wave
};

}  // namespace wavecheck::wave
