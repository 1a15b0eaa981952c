// The one graph of work. Its edges decide when a launch, copy or host function may run, and the
// same edges tell the checkers which of them are ordered (see check::WorkOrder).
#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "model/runtime/work/scheduler.hpp"

namespace wavecheck::runtime {

// A sequence of work, each piece of which follows the one before.
struct Stream {
  enum class Kind {
    null,  // a device has one. It follows the device's blocking streams, and they follow it
    blocking,
    non_blocking,
    branch,  // of a graph, which joins the stream that has launched it
  };

  Kind kind = Kind::null;
  u32 device = 0;
  u64 key = 0;  // tells the streams apart that are not null

  // Whether the rule for the null stream holds for it.
  [[nodiscard]] bool is_blocking() const { return kind == Kind::null || kind == Kind::blocking; }
};

// Every call needs the lock; see Scheduler. A null Ticket stands for no work at all.
class WorkGraph {
 public:
  using Wait = Scheduler::Wait;

  WorkGraph(System& system, std::mutex& lock, Scheduler::Guard guard);

  // The job also follows `after`, and all that the host has waited for so far. Without a task it is
  // a marker. Nothing runs before Scheduler::advance, or before the host waits.
  Ticket submit(const Stream& stream, std::unique_ptr<Task> task, std::vector<Ticket> after = {});
  // All that the stream has been given.
  [[nodiscard]] Ticket last_of(const Stream& stream);
  // The same, with what the rule for the null stream would make its next job follow.
  Ticket all_before_next_of(const Stream& stream);
  // All that the streams of a device have been given.
  Ticket all_of(u32 device);
  // Whether a job that is submitted now would have to wait.
  [[nodiscard]] bool is_held_up(const Stream& stream);
  // The host has waited for it, and will not use it again.
  void forget(const Stream& stream);

  void wait_for(const Ticket& ticket, Wait kind = Wait::ordinary);
  // If the answer is yes, the host has waited for it. A caller that does not read the answer is
  // never told anything new.
  bool is_ready(const Ticket& ticket, bool is_answer_read = true);

  Scheduler& scheduler() { return scheduler_; }

 private:
  struct Line {
    check::StreamId id = 0;
    Ticket last;
    bool is_ahead_of_null = false;  // and so in those lists of its Gpu
    bool is_ahead_of_all = false;
  };
  struct Gpu {
    Line null;
    Line all;  // for the markers of `all_of`
    // The keys of the streams that have had work since the last job of each of those two.
    std::vector<u64> ahead_of_null, ahead_of_all;
  };

  Gpu& gpu(u32 device);
  Line& line_of(const Stream& stream);
  std::vector<Ticket> take_last_jobs(std::vector<u64>& keys, bool Line::* is_listed);
  Ticket append(Line& line, std::unique_ptr<Task> task, const std::vector<Ticket>& after);
  [[nodiscard]] bool host_knows_of_all_work() const;

  System& system_;
  std::deque<Gpu> gpus_;
  std::unordered_map<u64, Line> lines_;                       // by key
  std::unordered_map<check::StreamId, u32> refused_queries_;  // since the host last waited for it
  Scheduler scheduler_;
};

}  // namespace wavecheck::runtime
