// A thread in each process of a run. It stops the running kernel when the run's time is up or the
// user interrupts it, so that the kernel reports where its waves are.
#pragma once

#include <mutex>

#include "model/runtime/device.hpp"
#include "model/spool/recorder.hpp"

namespace wavecheck::hip {

class Watchdog {
 public:
  // Marks a kernel as running for as long as it lives.
  class Watch {
   public:
    explicit Watch(Watchdog& watchdog);
    Watch(const Watch&) = delete;
    ~Watch();

    // The kernel has been suspended, and may be waiting for a signal handler of the program's.
    void let_program_go_on();

   private:
    Watchdog& watchdog_;
  };

  // Does nothing outside a run. All three must otherwise live as long as the process.
  void start(spool::Recorder& recorder, runtime::Device& device);

 private:
  void stop_deferring(std::unique_lock<std::mutex> held);
  void look_at_launch(spool::Recorder& recorder, runtime::Device& device);

  std::mutex lock_;
  unsigned launches_ = 0;  // that are under way
  bool any_was_suspended_ = false;
  unsigned age_ = 0;  // since there was none, in looks
  unsigned looks_since_signal_ = 0;
  bool defers_signals_ = false;
};

}  // namespace wavecheck::hip
