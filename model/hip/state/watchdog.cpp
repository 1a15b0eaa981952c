#include "model/hip/state/watchdog.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <thread>
#include <utility>

#include "model/runtime/work/threads.hpp"

namespace wavecheck::hip {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks(50);
constexpr unsigned kLooksInASecond = std::chrono::seconds(1) / kBetweenLooks;

// Ctrl-C reaches the program too, and would end it before its waves could say anything. So while a
// long launch runs, these signals are held back until that launch has ended or has been stopped.
struct Interruption {
  int signal;
  struct sigaction own_action;  // the program's
};
std::array<Interruption, 2> interruptions{{{SIGINT, {}}, {SIGTERM, {}}}};
std::atomic<int> deferred_signal = 0;

void defer(int signal) { deferred_signal = signal; }

void defer_signals(bool handled_ones_too) {
  struct sigaction action{};
  action.sa_handler = defer;
  action.sa_flags = SA_RESTART;
  for (auto& [signal, own_action] : interruptions) {
    sigaction(signal, nullptr, &own_action);
    if (own_action.sa_handler == SIG_DFL || (handled_ones_too && own_action.sa_handler != SIG_IGN))
      sigaction(signal, &action, nullptr);
  }
}

void restore_actions() {
  for (const auto& [signal, own_action] : interruptions) {
    struct sigaction now{};
    sigaction(signal, nullptr, &now);
    // Another thread of the program may have set an action meanwhile.
    if (now.sa_handler == defer) sigaction(signal, &own_action, nullptr);
  }
}

bool program_handles(int signal) {
  return std::ranges::find(interruptions, signal, &Interruption::signal)->own_action.sa_handler !=
         SIG_DFL;
}

}  // namespace

Watchdog::Watch::Watch(Watchdog& watchdog) : watchdog_(watchdog) {
  const std::scoped_lock guard(watchdog_.lock_);
  if (watchdog_.launches_++ != 0) return;
  watchdog_.any_was_suspended_ = false;
  watchdog_.age_ = watchdog_.looks_since_signal_ = 0;
}

Watchdog::Watch::~Watch() {
  std::unique_lock guard(watchdog_.lock_);
  if (--watchdog_.launches_ == 0) watchdog_.stop_deferring(std::move(guard));
}

void Watchdog::Watch::let_program_go_on() {
  std::unique_lock guard(watchdog_.lock_);
  if (!std::exchange(watchdog_.any_was_suspended_, true) && deferred_signal == 0)
    watchdog_.stop_deferring(std::move(guard));
}

void Watchdog::stop_deferring(std::unique_lock<std::mutex> held) {
  if (!std::exchange(defers_signals_, false)) return;
  restore_actions();
  held.unlock();
  if (const int signal = deferred_signal.exchange(0); signal != 0) kill(getpid(), signal);
}

void Watchdog::start(spool::Recorder& recorder, runtime::Device& device) {
  if (!recorder.writer().is_in_run()) return;
  // The child of a fork has no launch to wait for.
  pthread_atfork(nullptr, nullptr, restore_actions);
  runtime::start_own_thread([this, &recorder, &device] {
    while (!recorder.writer().run_has_ended()) {
      for (unsigned look = 0; look < kLooksInASecond; ++look) {
        std::this_thread::sleep_for(kBetweenLooks);
        look_at_launch(recorder, device);
      }
    }
    std::fputs("wavecheck: error: the run was killed, or its folder was removed\n", stderr);
    raise(SIGKILL);
  }).detach();
}

void Watchdog::look_at_launch(spool::Recorder& recorder, runtime::Device& device) {
  const std::scoped_lock guard(lock_);
  if (launches_ == 0) return;
  const spool::Clock::time_point deadline = recorder.settings().deadline;
  if (deadline != spool::Clock::time_point() && spool::Clock::now() >= deadline)
    device.time_is_up();
  // Short launches are spared the system calls.
  if (++age_ > 1 && !std::exchange(defers_signals_, true)) defer_signals(!any_was_suspended_);
  const int signal = deferred_signal;
  // A stopped kernel ends its process, so a program that means to go on gets time to finish it.
  if (signal != 0 && (!program_handles(signal) || ++looks_since_signal_ > kLooksInASecond)) {
    recorder.note_interruption();
    device.time_is_up();
  }
}

}  // namespace wavecheck::hip
