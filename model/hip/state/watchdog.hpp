#pragma once

#include <mutex>
#include <optional>

#include "model/runtime/device.hpp"
#include "model/spool/settings.hpp"
#include "model/spool/spool.hpp"

namespace wavecheck::hip {

// Stops the kernel that is running when the run's time is up, which reports where its waves are.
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

  // Does nothing if the run has no deadline. The watchdog and the device must
  // otherwise live as long as the process.
  void start(const spool::Settings& settings, runtime::Device& device);

 private:
  void set_running(const runtime::Kernel* kernel);

  std::mutex lock_;
  const runtime::Kernel* running_ = nullptr;
  std::optional<spool::SpoolFile> provisional_;
};

}  // namespace wavecheck::hip
