// Whether the process is in a state in which traps on pages that it may rightly touch do no harm.
#pragma once

#include <sys/types.h>

#include "model/hip/host/page_guard.hpp"

namespace wavecheck::hip {

// For one thread at a time.
class Surroundings {
 public:
  // Whether this is the only thread of the program that can run, no debugger would stop at a trap,
  // and no trap can come while its signal is blocked.
  bool allow_close_watch();
  // Just the first of those conditions, for any thread.
  bool is_alone(pid_t thread);
  // Whether the range has this thread's stack or its control block. To deliver a signal, the kernel
  // writes to both.
  static bool is_needed_for_signals(PageRange range);
  // The model's threads sleep on futexes in the heap, which must be open when they go to sleep.
  // False if they take too long.
  static bool wait_for_own_threads();

 private:
  u64 questions_ = 0;
  u64 scans_ = 0;
  u64 own_threads_ = 0;
  bool is_traced_ = false;
};

}  // namespace wavecheck::hip
