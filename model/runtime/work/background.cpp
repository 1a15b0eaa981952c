// The part of the Scheduler that runs on its own thread.
#include <algorithm>
#include <utility>

#include "model/runtime/system.hpp"
#include "model/runtime/work/scheduler.hpp"
#include "model/runtime/work/threads.hpp"

namespace wavecheck::runtime {

using namespace std::chrono_literals;

void Scheduler::serve_in_background() {
  constexpr Clock::duration kShortestNap = 50us, kLongestNap = 2ms, kBetweenLooks = 20ms;
  constexpr Clock::duration kLeftAlone = 1s;
  const std::scoped_lock lock(lock_);
  Clock::duration nap = kShortestNap;
  Clock::time_point last_call = Clock::now();
  for (u64 calls = foreground_turns_; !is_closing_;) {
    if (!has_jobs_to_run()) {
      background_is_needed_.wait(lock_);
      continue;
    }
    if (!preempted_.empty()) run_preempted_job();
    const bool is_unattended = Clock::now() - last_call >= kLeftAlone && may_signal_host();
    const bool is_needed =
        !ready_.empty() || !preempted_.empty() ||
        std::ranges::any_of(waiting_, [&](const Job* job) {
          return job->standing.awaits_host || (is_unattended && !job->standing.is_stuck);
        });
    background_is_needed_.wait_for(lock_, is_needed ? nap : kBetweenLooks);
    if (std::exchange(calls, foreground_turns_) != foreground_turns_) {
      last_call = Clock::now();
      nap = kShortestNap;
    } else if (!is_closing_ && !turn_is_taken()) {
      has_moved_ = false;
      look_after_jobs(is_unattended);
      nap = has_moved_ ? kShortestNap : std::min(nap + nap / 4, kLongestNap);
    }
  }
}

bool Scheduler::may_signal_host() const {
  return std::ranges::any_of(unfinished_, [](const auto& entry) {
    return entry.second->task && entry.second->task->may_signal_host();
  });
}

void Scheduler::run_preempted_job() {
  guard_([&] {
    const TurnHolder turn(*this, nullptr);
    is_turn_short_ = true;
    Job& job = *preempted_.front();
    preempted_.pop_front();
    run(job, wave::pace::kBrief);
    run_jobs(nullptr, nullptr);
  });
}

void Scheduler::look_after_jobs(bool is_unattended) {
  const bool time_is_up = system_.dispatcher.time_is_up;
  bool has_work = !ready_.empty();
  for (Job* job : waiting_) {
    const Standing& standing = job->standing;
    job->may_go_on = standing.awaits_host || (is_unattended && !standing.is_stuck) || time_is_up;
    has_work |= job->may_go_on;
  }
  if (has_work) {
    guard_([&] {
      const TurnHolder turn(*this, nullptr);
      run_jobs(nullptr, &wave::pace::kProbe);
    });
  }
  if (may_be_deadlocked()) end_if_deadlocked();
}

// The host waits for jobs that are all stuck, and no store of its own could free them.
bool Scheduler::may_be_deadlocked() const {
  const auto is_last = [](const Sleeper& sleeper) { return sleeper.kind == Wait::last; };
  return is_calm_ && preempted_.empty() && !turn_is_taken() && !sleepers_.empty() &&
         std::ranges::none_of(sleepers_, [](const Sleeper& each) { return each.job->is_done; }) &&
         (std::ranges::any_of(sleepers_, is_last) ||
          std::ranges::none_of(waiting_, [](const Job* job) { return job->standing.awaits_host; }));
}

// Any thread that is not blocked might yet submit the work that the others are waiting for.
void Scheduler::end_if_deadlocked() {
  std::vector<pid_t> sleeping;
  for (const Sleeper& sleeper : sleepers_) sleeping.push_back(sleeper.thread);
  const u64 turns = turns_asked_;
  bool all_are_blocked = false;
  unlocked([&] { all_are_blocked = all_threads_are_blocked(sleeping); });
  const auto still_sleeps = [&](pid_t thread) {
    return std::ranges::count(sleepers_, thread, &Sleeper::thread) != 0;
  };
  if (!all_are_blocked || turns != turns_asked_ || !std::ranges::all_of(sleeping, still_sleeps))
    return;
  guard_([&] {
    const TurnHolder turn(*this, nullptr);
    // A thread may have stored a flag just before it blocked.
    wake_waiting_jobs();
    run_jobs(nullptr, &wave::pace::kPatient);
    if (is_calm_) give_up_waiting_jobs();
  });
}

}  // namespace wavecheck::runtime
