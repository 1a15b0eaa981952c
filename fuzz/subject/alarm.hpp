#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

#include "toolchain/process.hpp"

namespace wavecheck::fuzz {

// Waits for a stop, but no longer than this.
inline bool stops_within(toolchain::Seconds limit, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, limit, [] { return false; });
  return stop.stop_requested();
}

// A batch system signals each process of a job, so a child may die just before the stop comes. That
// is no failure of its config.
inline bool died_of_a_stop(const std::stop_token& stop) {
  return stop.stop_possible() && stops_within(toolchain::Seconds(0.2), stop);
}

// Its token stops after a time, or as soon as another does.
class Alarm {
 public:
  Alarm(toolchain::Seconds delay, const std::stop_token& other)
      : forward_(other, [this] { source_.request_stop(); }),
        timer_([this, delay](const std::stop_token& cancelled) {
          stops_within(delay, cancelled);
          source_.request_stop();
        }) {}

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> forward_;
  std::jthread timer_;
};

}  // namespace wavecheck::fuzz
