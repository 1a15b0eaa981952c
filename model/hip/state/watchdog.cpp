#include "model/hip/state/watchdog.hpp"

#include <thread>

namespace wavecheck::hip {

void Watchdog::start(const spool::Settings& settings, runtime::Device& device) {
  if (settings.deadline == spool::Clock::time_point{}) return;
  std::thread([this, settings, &device] {
    std::this_thread::sleep_until(settings.deadline);
    const std::lock_guard guard(lock_);
    if (running_ == nullptr) return;
    const finding::Finding hang{.kind = finding::Kind::hang,
                                .message = "the kernel was still running when the time was up",
                                .location = {.source = {.function = running_->display_name}},
                                .kernel = running_->display_name};
    provisional_.emplace(settings.spool).append({.findings = {hang}});
    // If the waves stop before the process is killed, a finding with their places replaces that
    // one.
    device.time_is_up();
  }).detach();
}

void Watchdog::set_running(const runtime::Kernel* kernel) {
  const std::lock_guard guard(lock_);
  running_ = kernel;
  if (provisional_) provisional_->replace({});
}

}  // namespace wavecheck::hip
