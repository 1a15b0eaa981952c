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

   private:
    Watchdog& watchdog_;
  };

  // Does nothing outside a run. All three must otherwise live as long as the process.
  void start(spool::Recorder& recorder, runtime::Device& device);

 private:
  void look_at_launch(spool::Recorder& recorder, runtime::Device& device);

  std::mutex lock_;
  bool is_running_ = false;
  unsigned age_ = 0;  // of the launch, in looks
  unsigned looks_since_signal_ = 0;
  bool defers_signals_ = false;
};

}  // namespace wavecheck::hip
