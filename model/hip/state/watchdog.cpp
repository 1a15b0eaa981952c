#include "model/hip/state/watchdog.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <thread>
#include <utility>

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

void defer_signals() {
  struct sigaction action{};
  action.sa_handler = defer;
  action.sa_flags = SA_RESTART;
  for (auto& [signal, own_action] : interruptions) {
    sigaction(signal, nullptr, &own_action);
    if (own_action.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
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

// A program that waits for signals in a thread of its own must not lose them to this one.
template <class Body>
void start_thread_without_signals(Body body) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(std::move(body)).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

Watchdog::Watch::Watch(Watchdog& watchdog) : watchdog_(watchdog) {
  const std::scoped_lock guard(watchdog_.lock_);
  watchdog_.is_running_ = true;
  watchdog_.age_ = watchdog_.looks_since_signal_ = 0;
}

Watchdog::Watch::~Watch() {
  {
    const std::scoped_lock guard(watchdog_.lock_);
    watchdog_.is_running_ = false;
    if (!std::exchange(watchdog_.defers_signals_, false)) return;
    restore_actions();
  }
  if (const int signal = deferred_signal.exchange(0); signal != 0) kill(getpid(), signal);
}

void Watchdog::start(spool::Recorder& recorder, runtime::Device& device) {
  if (!recorder.writer().is_in_run()) return;
  // The child of a fork has no launch to wait for.
  pthread_atfork(nullptr, nullptr, restore_actions);
  start_thread_without_signals([this, &recorder, &device] {
    while (!recorder.writer().run_has_ended()) {
      for (unsigned look = 0; look < kLooksInASecond; ++look) {
        std::this_thread::sleep_for(kBetweenLooks);
        look_at_launch(recorder, device);
      }
    }
    std::fputs("wavecheck: error: the run was killed, or its folder was removed\n", stderr);
    raise(SIGKILL);
  });
}

void Watchdog::look_at_launch(spool::Recorder& recorder, runtime::Device& device) {
  const std::scoped_lock guard(lock_);
  if (!is_running_) return;
  const spool::Clock::time_point deadline = recorder.settings().deadline;
  if (deadline != spool::Clock::time_point() && spool::Clock::now() >= deadline)
    device.time_is_up();
  // Short launches are spared the system calls.
  if (++age_ > 1 && !std::exchange(defers_signals_, true)) defer_signals();
  const int signal = deferred_signal;
  // A stopped kernel ends its process, so a program that means to go on gets time to finish it.
  if (signal != 0 && (!program_handles(signal) || ++looks_since_signal_ > kLooksInASecond)) {
    recorder.note_interruption();
    device.time_is_up();
  }
}

}  // namespace wavecheck::hip
