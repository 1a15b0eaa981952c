// Runs the jobs of a WorkGraph, one at a time, each when those that it follows have ended.
//
// A job runs on the thread that has submitted it, as soon as that calls `advance`. One that has to
// wait, as a kernel that polls does, is tried again after each piece of other work, and whenever
// the host waits or asks. All of that depends on the sequence of calls alone. A background thread
// does only what cannot: it polls for jobs that await the host's own stores, it goes on with jobs
// that have been preempted, or left alone for a second by a host that could notice them, and it
// finds deadlocks.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "model/runtime/work/job.hpp"

namespace wavecheck::runtime {

struct System;

// Every call needs the lock, except the destructor. Those that run or wait give it up meanwhile,
// and pass on what a task throws.
class Scheduler final : Turn {
 public:
  // Calls its argument, on the background thread and with the lock, and deals with what it throws.
  using Guard = std::function<void(const std::function<void()>&)>;
  enum class Wait {
    ordinary,
    last,  // the thread will write nothing more, not even in a signal handler
  };

  Scheduler(System& system, std::mutex& lock, Guard guard);
  ~Scheduler();
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // Takes a job whose edges are in place. This runs no task.
  void add(const Ticket& job);
  [[nodiscard]] bool has_unfinished_jobs() const { return !unfinished_.empty(); }

  // Runs all that can run. Must follow `add` before the lock is given up.
  void advance();
  // The same, and it tries the waiting jobs too. It does not wait for another thread's turn.
  void poll();
  // The same, but it does wait: what a job is waiting for has come.
  void retry();
  void wait(const Job& job, Wait kind);
  // If another thread is running waves, stops them until this one gives up the lock.
  void pause_waves();
  [[nodiscard]] bool are_waves_running() const { return are_waves_running_; }

 private:
  using Clock = std::chrono::steady_clock;

  // Waits for the turn, and holds it for as long as it lives.
  class TurnHolder {
   public:
    TurnHolder(Scheduler& scheduler, Job::Call call);
    ~TurnHolder();
    TurnHolder(const TurnHolder&) = delete;
    TurnHolder& operator=(const TurnHolder&) = delete;

    [[nodiscard]] const Job::Call& call() const { return call_; }

   private:
    Scheduler& scheduler_;
    Job::Call call_;
  };

  struct Sleeper {
    pid_t thread;
    const Job* job;
    Wait kind;
  };

  [[nodiscard]] const wave::Pace& pace() const override { return *pace_; }
  void run_waves(const std::function<void()>& body) override;
  void unlocked(const std::function<void()>& body) override;

  [[nodiscard]] bool turn_is_taken() const { return turns_asked_ != turns_ended_; }
  [[nodiscard]] bool has_jobs_to_run() const {
    return !ready_.empty() || !waiting_.empty() || !preempted_.empty();
  }
  void run_in_foreground(const wave::Pace* first_retry);
  void run_jobs(const Job::Call& own_call, const wave::Pace* first_retry);
  void run(Job& job, const wave::Pace& pace);
  void enter(const Job& job);
  void start(Job& job);
  void complete(Job& job);
  void wake_waiting_jobs();
  void give_up_waiting_jobs();

  void serve_in_background();
  [[nodiscard]] bool may_signal_host() const;
  void look_after_jobs(bool is_unattended);
  void run_preempted_job();
  [[nodiscard]] bool may_be_deadlocked() const;
  void end_if_deadlocked();

  System& system_;
  std::mutex& lock_;
  Guard guard_;

  std::map<u64, Ticket> unfinished_;  // by number
  std::deque<Job*> ready_;
  std::vector<Job*> waiting_;
  // Launches that gave way to another thread. They may never end without it, so the background
  // thread goes on with them.
  std::deque<Job*> preempted_;
  Job::Call call_;  // of the jobs that have been added since the last `advance`
  bool has_moved_ = false;
  bool is_calm_ = false;  // all waiting jobs are stuck, and nothing has moved since that was shown

  // Threads take turns at running jobs, in the order in which they ask.
  u64 turns_asked_ = 0, turns_ended_ = 0;
  bool must_end_turn_ = false;
  bool is_turn_short_ = false;
  const Job* entered_ = nullptr;
  const wave::Pace* pace_ = &wave::pace::kBrief;
  std::mutex running_waves_;
  bool are_waves_running_ = false;
  Clock::time_point may_pause_at_;
  int pauses_ = 0;  // of the job that runs
  std::condition_variable_any changed_;
  std::list<Sleeper> sleepers_;

  std::thread background_;
  std::condition_variable_any background_is_needed_;
  u64 foreground_turns_ = 0;
  bool is_closing_ = false;
};

}  // namespace wavecheck::runtime
