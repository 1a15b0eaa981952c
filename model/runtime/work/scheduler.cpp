#include "model/runtime/work/scheduler.hpp"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "model/runtime/system.hpp"
#include "model/runtime/work/threads.hpp"

namespace wavecheck::runtime {
namespace {

using namespace std::chrono_literals;
using State = Standing::State;

// These two matter only when several threads call. Between two pauses, waves run for the first
// time, once more for each pause so far, so that a thread which calls without end cannot starve
// them. A launch keeps its turn for the second time while another thread has work to run.
constexpr auto kShortestRun = 1ms;
constexpr auto kLongestTurn = 250ms;
constexpr auto kShortTurn = 10ms;  // of a launch that has been preempted before
// Two kernels may signal each other until the host stops them, so a call does not see that through.
constexpr int kMostPasses = 16;
// A thread that submits faster than another runs the jobs would keep that one busy for ever. So
// with this many unfinished, it has to take a turn itself, as a card's full queue would make it
// wait.
constexpr std::size_t kMostQueued = 256;

void trace_if_needed(const Job::Call& call) {
  if (call.use_count() > 1 && call->empty()) *call = HostLocator::trace();
}

}  // namespace

Scheduler::Scheduler(System& system, std::mutex& lock, Guard guard)
    : system_(system), lock_(lock), guard_(std::move(guard)) {}

Scheduler::~Scheduler() {
  {
    const std::scoped_lock lock(lock_);
    is_closing_ = true;
  }
  background_is_needed_.notify_all();
  if (background_.joinable()) background_.join();
}

void Scheduler::add(const Ticket& job) {
  if (job->task) {
    if (!call_) call_ = std::make_shared<std::vector<u64>>();
    job->call = call_;
  }
  if (job->unmet != 0 || job->task) unfinished_.emplace(job->mark->work.number, job);
  if (job->unmet != 0) return;
  start(*job);
  if (!job->task) complete(*job);
}

void Scheduler::start(Job& job) {
  std::vector<const check::Mark*> others;
  others.reserve(job.others.size());
  for (const auto& other : job.others) others.push_back(other.get());
  job.mark->follow(job.previous.get(), others);
  job.previous = nullptr;
  job.others = {};
  if (!job.task) return;
  ready_.push_back(&job);
  is_calm_ = false;
}

// With all the markers that have been waiting for just this job.
void Scheduler::complete(Job& job) {
  const Clock::time_point now = Clock::now();
  std::vector<Job*> markers;
  for (Job* ended = &job;; markers.pop_back()) {
    ended->is_done = true;
    ended->ended_at = now;
    ended->task = nullptr;
    ended->call = nullptr;
    for (Job* follower : std::exchange(ended->followers, {})) {
      if (--follower->unmet != 0) continue;
      start(*follower);
      if (!follower->task) markers.push_back(follower);
    }
    unfinished_.erase(ended->mark->work.number);
    if (markers.empty()) break;
    ended = markers.back();
  }
  if (!sleepers_.empty()) changed_.notify_all();
}

Scheduler::TurnHolder::TurnHolder(Scheduler& scheduler, Job::Call call)
    : scheduler_(scheduler), call_(std::move(call)) {
  const u64 own = scheduler.turns_asked_++;
  const auto has_come = [&] { return scheduler.turns_ended_ == own; };
  if (!has_come()) trace_if_needed(call_);
  while (!has_come() &&
         !scheduler.changed_.wait_for(
             scheduler.lock_, scheduler.is_turn_short_ ? kShortTurn : kLongestTurn, has_come)) {
    scheduler.must_end_turn_ = true;
    scheduler.pause_waves();
  }
  scheduler.must_end_turn_ = false;
}

Scheduler::TurnHolder::~TurnHolder() {
  scheduler_.system_.submitting_call = nullptr;
  trace_if_needed(call_);
  ++scheduler_.turns_ended_;
  scheduler_.is_turn_short_ = false;
  if (scheduler_.turn_is_taken() || (!scheduler_.sleepers_.empty() && !scheduler_.is_calm_))
    scheduler_.changed_.notify_all();
}

void Scheduler::advance() {
  if (!call_) return;
  const bool is_far_ahead = unfinished_.size() > kMostQueued && waiting_.empty() &&
                            (turn_is_taken() || has_jobs_to_run());
  if (is_far_ahead || std::ranges::any_of(ready_.rbegin(), ready_.rend(),
                                          [&](const Job* job) { return job->call == call_; }))
    return run_in_foreground(nullptr);
  trace_if_needed(std::exchange(call_, nullptr));
}

void Scheduler::poll() {
  advance();
  if (!turn_is_taken()) retry();
}

void Scheduler::retry() { run_in_foreground(&wave::pace::kBrief); }

void Scheduler::run_in_foreground(const wave::Pace* first_retry) {
  {
    const TurnHolder turn(*this, std::exchange(call_, nullptr));
    ++foreground_turns_;
    if (first_retry != nullptr) wake_waiting_jobs();
    run_jobs(turn.call(), first_retry);
  }
  if (!has_jobs_to_run()) return;
  if (!background_.joinable()) background_ = start_own_thread([this] { serve_in_background(); });
  background_is_needed_.notify_one();
}

void Scheduler::wake_waiting_jobs() {
  for (Job* job : waiting_) job->may_go_on = true;
}

// Runs the jobs that are ready, and between them the waiting ones that may go on.
void Scheduler::run_jobs(const Job::Call& own_call, const wave::Pace* first_retry) {
  const wave::Pace* pace = first_retry != nullptr ? first_retry : &wave::pace::kBrief;
  const bool is_proof = pace == &wave::pace::kPatient;
  has_moved_ = false;
  while (!must_end_turn_) {
    for (int pass = 0; pass < kMostPasses && std::ranges::any_of(waiting_, &Job::may_go_on);
         ++pass) {
      for (Job* job : std::vector(waiting_))
        if (job->may_go_on && !must_end_turn_) run(*job, *pace);
      if (is_proof) pace = &wave::pace::kBrief;
    }
    if (ready_.empty() || must_end_turn_) break;
    // A thread that has done its own jobs leaves the rest to one that has to wait anyway.
    const bool others_wait = turns_asked_ != turns_ended_ + 1 || (own_call && !sleepers_.empty());
    if (others_wait && std::ranges::find(ready_, own_call, &Job::call) == ready_.end()) break;
    Job& job = *ready_.front();
    ready_.pop_front();
    run(job, wave::pace::kBrief);
  }
  if (is_proof)
    is_calm_ = !has_moved_ && ready_.empty() && std::ranges::all_of(waiting_, [](const Job* job) {
      return job->standing.is_stuck && !job->may_go_on;
    });
}

void Scheduler::enter(const Job& job) {
  entered_ = &job;
  system_.order.enter(job.mark, unfinished_.begin()->second->at_submission);
  system_.submitting_call = job.call->empty() ? nullptr : job.call.get();
}

void Scheduler::run(Job& job, const wave::Pace& pace) {
  const bool was_waiting = job.standing.state == State::waiting;
  const auto settle = [&](Standing standing) {
    job.standing = standing;
    system_.submitting_call = nullptr;
    if (standing.state != State::waiting || standing.has_moved || !was_waiting) {
      has_moved_ = true;
      is_calm_ = false;
      wake_waiting_jobs();
    }
    job.may_go_on = false;
    if (was_waiting && standing.state != State::waiting) std::erase(waiting_, &job);
    if (!was_waiting && standing.state == State::waiting) waiting_.push_back(&job);
    if (standing.state == State::paused) preempted_.push_back(&job);
    if (standing.state == State::ended) complete(job);
  };
  pace_ = &pace;
  Standing standing;
  try {
    pauses_ = 0;
    do {
      enter(job);
      standing = job.task->advance(*this);
      ++pauses_;
    } while (standing.state == State::paused && !must_end_turn_);
  } catch (...) {
    settle({});
    if (system_.dispatcher.time_is_up) give_up_waiting_jobs();
    throw;
  }
  settle(standing);
}

// All of them report before one's exception ends the program, since each is part of the picture.
void Scheduler::give_up_waiting_jobs() {
  std::exception_ptr hang;
  for (Job* job : std::vector(waiting_)) {
    enter(*job);
    try {
      job->task->give_up();
    } catch (const KernelHung&) {
      hang = std::current_exception();
      std::erase(waiting_, job);
      complete(*job);
    }
  }
  system_.submitting_call = nullptr;
  if (hang) std::rethrow_exception(hang);
}

void Scheduler::run_waves(const std::function<void()>& body) {
  std::unique_lock running(running_waves_);
  are_waves_running_ = true;
  may_pause_at_ = Clock::now() + (pauses_ + 1) * kShortestRun;
  system_.dispatcher.must_pause = false;
  unlocked([&] {
    const std::unique_lock released_first = std::move(running);
    body();
  });
  are_waves_running_ = false;
  enter(*entered_);  // another thread may have loaded a module meanwhile
}

void Scheduler::unlocked(const std::function<void()>& body) {
  if (!are_waves_running_) system_.submitting_call = nullptr;
  lock_.unlock();
  try {
    body();
  } catch (...) {
    lock_.lock();
    throw;
  }
  lock_.lock();
}

void Scheduler::pause_waves() {
  if (!are_waves_running_) return;
  std::unique_lock stopped(running_waves_, std::defer_lock);
  while (!stopped.try_lock() && Clock::now() < may_pause_at_) std::this_thread::sleep_for(50us);
  if (!stopped) {
    system_.dispatcher.must_pause = true;
    stopped.lock();
  }
  // Their thread cannot go on without the lock.
  are_waves_running_ = false;
  system_.submitting_call = nullptr;
}

void Scheduler::wait(const Job& job, Wait kind) {
  advance();
  if (!job.is_done) is_calm_ = false;  // the host may have just written what a job awaits
  for (int round = 0; !job.is_done;) {
    if (!turn_is_taken() && !is_calm_) {
      // Jobs that signal each other are fastest in brief turns.
      const bool is_brief = round++ % kMostPasses == 0 ? round == 1 : has_moved_;
      run_in_foreground(is_brief ? &wave::pace::kBrief : &wave::pace::kPatient);
      continue;
    }
    const auto sleeper = sleepers_.insert(sleepers_.end(), {gettid(), &job, kind});
    changed_.wait(lock_);
    sleepers_.erase(sleeper);
  }
  pause_waves();
}

}  // namespace wavecheck::runtime
