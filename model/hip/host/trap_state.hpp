// What traps.cpp shares with the signal handlers.
#pragma once

#include <sys/syscall.h>

#include <atomic>

#include "model/hip/host/machine.hpp"
#include "model/hip/host/signal_hook.hpp"
#include "model/hip/host/surroundings.hpp"
#include "model/hip/host/traps.hpp"

namespace wavecheck::hip::traps {

using Thread = const void*;

inline Thread this_thread() { return __builtin_thread_pointer(); }

// Recursive, and free of the C library, whose functions a sanitizer may have replaced.
class SpinLock {
 public:
  void lock() {
    while (!try_lock()) system_call(SYS_sched_yield);
  }
  bool try_lock() {
    Thread nobody = nullptr;
    if (owner_ != this_thread() && !owner_.compare_exchange_strong(nobody, this_thread()))
      return false;
    ++depth_;
    return true;
  }
  void unlock() {
    if (--depth_ == 0) owner_ = nullptr;
  }
  [[nodiscard]] bool is_held_by_this_thread() const { return owner_ == this_thread(); }
  // For its holder: as when a signal handler has interrupted a change.
  [[nodiscard]] bool is_held_twice() const { return depth_ > 1; }

 private:
  std::atomic<Thread> owner_ = nullptr;
  int depth_ = 0;
};

// One instruction that runs with pages open.
struct Step {
  Thread thread = nullptr;
  u64 blocked_signals = 0;  // before it
  std::array<u64, 4> pages{};
  std::size_t page_count = 0;
  u64 swapped_at = 0;
  OldBytes swapped;  // the true bytes, while old ones stand in memory

  // Exchanges those bytes with the ones in memory.
  void swap();
};

// It is in static storage, since the heap and thread-local storage may be on closed pages. They
// must not be touched before `disengage`, or after `engage`.
struct State {
  // Values of a thread's selector, which the kernel reads at each system call.
  static constexpr char kAllow = 0, kTrap = 1;
  // A step costs about ten microseconds. These bound what a hot loop on a guarded page can cost.
  static constexpr i64 kMostSteps = 50'000, kMostStepsInOneWatch = 10'000, kStepsForEachCall = 4;

  // Needs no lock, and must come before this thread takes it.
  void allow_system_calls();
  // The others need the lock. This one opens the shared pages, and returns the level before that.
  Tier disengage();
  // Closes all pages and traps system calls, if this thread is watched and goes back to the
  // program.
  void engage();
  void end_close_watch(Tier level);
  // False if the budget is used up.
  bool spend(u64 steps);

  SpinLock lock;
  std::atomic<int> pauses = 0;
  std::atomic<bool> is_active = false;  // pages may be closed
  PageGuard guard;
  Listener* listener = nullptr;
  Surroundings surroundings;

  std::atomic<Thread> watched = nullptr;
  std::atomic<std::atomic<char>*> selector = nullptr;
  Thread hooked_by = nullptr;  // whose traps may still be on their way
  bool has_flags = false;
  bool is_settling = false;  // the watched thread's handler is calling the listener
  Step step;
  i64 steps_left = kMostSteps, steps_left_in_watch = 0;
};

extern constinit State state;
extern constinit SignalHook fault_hook, bus_hook, step_hook, system_call_hook;
extern thread_local constinit int own_pauses;

}  // namespace wavecheck::hip::traps
