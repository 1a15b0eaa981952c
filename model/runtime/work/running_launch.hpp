#pragma once

#include <optional>
#include <span>

#include "model/runtime/launch_listener.hpp"
#include "model/runtime/system.hpp"
#include "model/wave/schedule/execution.hpp"

namespace wavecheck::runtime {

// A launch from its beginning to its end, as part of the system's current work. Every launch is one
// of these, and several can be under way.
class RunningLaunch {
 public:
  // Throws Refused. The device, the kernel and the arguments must outlive it.
  RunningLaunch(Device& device, const Kernel& kernel, const LaunchShape& shape,
                std::span<const std::byte> arguments);
  ~RunningLaunch();
  RunningLaunch(const RunningLaunch&) = delete;
  RunningLaunch& operator=(const RunningLaunch&) = delete;

  // Runs its waves. Meanwhile, nothing of the system may be touched but its atomic flags.
  wave::Standing run(const wave::Pace& pace) { return execution_->run(pace); }
  // Other work, and the host's calls, may come between these two. The first publishes the findings
  // that were held back, since the program may not live to see the launch end.
  void suspend();
  void resume();
  // Throws KernelAborted or Unsupported if a wave could not go on, or KernelHung if any is left.
  void finish();

 private:
  void conclude();
  [[noreturn]] void throw_for(const wave::WaveStopped& stop) const;

  System& system_;
  const Kernel& kernel_;
  CheckedShape shape_;
  Dispatcher::Seat* seat_ = nullptr;
  wave::PreparedLaunch prepared_;
  LaunchListener::Launch described_;
  std::optional<wave::Execution> execution_;
};

}  // namespace wavecheck::runtime
