#include "model/hip/watchdog.hpp"

#include <thread>

#include "model/hip/spool.hpp"

namespace wavecheck::hip {

void Watchdog::start(const Settings& settings) {
  if (settings.deadline == Clock::time_point{}) return;
  std::thread([this, settings] {
    std::this_thread::sleep_until(settings.deadline);
    const std::lock_guard guard(lock_);
    if (running_ == nullptr) return;
    const finding::Finding hang{.kind = finding::Kind::hang,
                                .message = "the kernel was still running when the time was up",
                                .location = {.source = {.function = running_->display_name}},
                                .kernel = running_->display_name};
    SpoolFile(settings.spool).append({.findings = {hang}});
  }).detach();
}

void Watchdog::set_running(const runtime::Kernel* kernel) {
  const std::lock_guard guard(lock_);
  running_ = kernel;
}

}  // namespace wavecheck::hip
