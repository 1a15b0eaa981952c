#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

#include "toolchain/process.hpp"

namespace wavecheck::fuzz {

// Its token stops after a time, or as soon as another does.
class Alarm {
 public:
  Alarm(toolchain::Seconds delay, const std::stop_token& other)
      : forward_(other, [this] { source_.request_stop(); }),
        timer_([this, delay](const std::stop_token& cancelled) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any().wait_for(lock, cancelled, delay, [] { return false; });
          source_.request_stop();
        }) {}

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> forward_;
  std::jthread timer_;
};

}  // namespace wavecheck::fuzz
