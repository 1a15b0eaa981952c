#include "model/hip/host/traps.hpp"

#include <linux/prctl.h>
#include <pthread.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <utility>

#include "model/hip/host/trap_state.hpp"

namespace wavecheck::hip::traps {

constinit State state;
thread_local constinit int own_pauses = 0;

namespace {

// From now on this thread's system calls trap while its selector says so. Null if they cannot.
std::atomic<char>* enrol_this_thread() {
  constexpr u64 kRestorerBytes = 16;
  static constinit std::array<std::atomic<char>, 1024> selectors{};
  static constinit std::size_t used = 0;
  thread_local constinit std::atomic<char>* own = nullptr;
  if (own == nullptr && used < selectors.size() &&
      system_call(SYS_prctl, {PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON,
                              std::bit_cast<u64>(system_call_hook.restorer()), kRestorerBytes,
                              std::bit_cast<u64>(&selectors[used])}) == 0)
    own = &selectors[used++];
  return own;
}

bool begin_close_watch() {
  if (state.steps_left <= 0 || state.step.thread != nullptr ||
      !state.surroundings.allow_close_watch())
    return false;
  step_hook.install();
  system_call_hook.install();
  state.hooked_by = this_thread();
  std::atomic<char>* const selector = enrol_this_thread();
  if (selector == nullptr) return false;
  state.selector = selector;
  state.watched = this_thread();
  state.steps_left_in_watch = State::kMostStepsInOneWatch;
  return true;
}

}  // namespace

void Step::swap() {
  for (u64 i = 0; i < swapped.bytes.size(); ++i)
    if ((swapped.mask >> i & 1) != 0)
      std::swap(*std::bit_cast<std::byte*>(swapped_at + i), swapped.bytes[i]);
}

void State::allow_system_calls() {
  if (watched == this_thread()) *selector = kAllow;
}

Tier State::disengage() {
  const Tier level = guard.level();
  guard.lower_to(Tier::partial);
  return level;
}

void State::engage() {
  if (watched != this_thread() || pauses != 0 || is_settling || step.thread != nullptr) return;
  guard.raise_to(Tier::shared);
  *selector = kTrap;
}

void State::end_close_watch(Tier level) {
  guard.lower_to(watched != nullptr && has_flags ? Tier::none : level);
  if (watched != nullptr) *selector = kAllow;
  watched = nullptr;
  step.swap();
  step.swapped.mask = 0;
  if (hooked_by != this_thread() || step.thread != nullptr) return;
  step_hook.remove();
  system_call_hook.remove();
  hooked_by = nullptr;
}

bool State::spend(u64 steps) {
  steps_left -= static_cast<i64>(steps);
  steps_left_in_watch -= static_cast<i64>(steps);
  return steps_left >= 0 && steps_left_in_watch >= 0;
}

void install(Listener& listener) {
  const std::scoped_lock lock(state.lock);
  if (std::exchange(state.listener, &listener) == nullptr) {
    pthread_atfork(nullptr, nullptr, [] {
      if (!state.is_active || !state.lock.try_lock()) return;
      state.end_close_watch(Tier::none);
      state.lock.unlock();
    });
  }
  fault_hook.install();
  bus_hook.install();
}

Pause::Pause() {
  ++state.pauses;
  if (state.is_active) {
    // The selector is off already if the program has jumped out of a signal handler.
    const bool is_watched =
        state.watched == this_thread() && (*state.selector == State::kTrap || state.is_settling);
    state.allow_system_calls();
    const std::scoped_lock lock(state.lock);
    state.disengage();
    if (!is_watched) state.end_close_watch(Tier::whole);
    if (!is_watched && state.guard.level() != Tier::none) fault_hook.install();
  }
  ++own_pauses;
}

Pause::~Pause() {
  --own_pauses;
  const bool is_last = --state.pauses == 0;
  if (!state.is_active) return;
  const std::scoped_lock lock(state.lock);
  if (is_last)
    state.engage();
  else
    state.end_close_watch(Tier::whole);
}

void guard(PageRange range, Tier tier, bool may_read) {
  const std::scoped_lock lock(state.lock);
  state.guard.add(range, tier, may_read);
}

void open(PageRange range, std::vector<PageRange>& opened) {
  const std::scoped_lock lock(state.lock);
  state.guard.remove(range, opened);
}

bool has_seen_everything() {
  const std::scoped_lock lock(state.lock);
  return state.watched == this_thread() && !state.guard.has_left_out_pages();
}

bool watch_closely(bool has_flags) {
  const std::scoped_lock lock(state.lock);
  state.steps_left = std::min(state.steps_left + State::kStepsForEachCall, State::kMostSteps);
  if (state.watched != this_thread()) {
    if (!begin_close_watch()) return false;
    fault_hook.install();
  }
  state.is_active = true;
  state.has_flags = has_flags;
  state.guard.raise_to(Tier::partial);
  return true;
}

void choose_shared_pages() {
  const std::scoped_lock lock(state.lock);
  if (state.guard.has(Tier::shared)) {
    const bool all_sleep = Surroundings::wait_for_own_threads();
    state.guard.choose_shared_pages(
        [&](PageRange range) { return all_sleep && !Surroundings::is_needed_for_signals(range); });
  }
  // A flag may be on a page that stays open.
  if (state.has_flags && state.guard.has_left_out_pages()) state.end_close_watch(Tier::none);
}

bool can_wait_for_flag(pid_t caller) {
  const std::scoped_lock lock(state.lock);
  state.has_flags = true;
  return state.watched != nullptr || state.surroundings.is_alone(caller);
}

void open_until_next_watch() {
  const std::scoped_lock lock(state.lock);
  state.end_close_watch(Tier::none);
}

void watch_from_afar() {
  const std::scoped_lock lock(state.lock);
  state.end_close_watch(Tier::whole);
  fault_hook.install();
  state.is_active = true;
  state.guard.raise_to(Tier::whole);
}

void stop_watching() {
  if (!state.is_active) return;
  const std::scoped_lock lock(state.lock);
  state.end_close_watch(Tier::none);
  state.is_active = false;
}

}  // namespace wavecheck::hip::traps
