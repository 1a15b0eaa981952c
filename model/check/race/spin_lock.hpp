#pragma once

#include <atomic>
#include <thread>

namespace wavecheck::check::race {

// For what is held for a few instructions, and seldom wanted by two threads.
class SpinLock {
 public:
  void lock() {
    while (busy_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait();
  }
  void unlock() { busy_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait() const {
    for (int spins = 0; busy_.load(std::memory_order_relaxed); ++spins)
      if (spins > 1000) std::this_thread::yield();
  }

  std::atomic<bool> busy_{false};
};

}  // namespace wavecheck::check::race
