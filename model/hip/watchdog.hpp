#pragma once

#include <mutex>

#include "model/hip/settings.hpp"
#include "model/runtime/kernel.hpp"

namespace wavecheck::hip {

// Reports the kernel that is running when the run's time is up; `wavecheck run` then kills it.
class Watchdog {
 public:
  // Marks a kernel as running for as long as it lives.
  class Watch {
   public:
    Watch(Watchdog& watchdog, const runtime::Kernel& kernel) : watchdog_(watchdog) {
      watchdog_.set_running(&kernel);
    }
    Watch(const Watch&) = delete;
    ~Watch() { watchdog_.set_running(nullptr); }

   private:
    Watchdog& watchdog_;
  };

  // Does nothing if the run has no deadline. The watchdog must then live as long as the process.
  void start(const Settings& settings);

 private:
  void set_running(const runtime::Kernel* kernel);

  std::mutex lock_;
  const runtime::Kernel* running_ = nullptr;
};

}  // namespace wavecheck::hip
