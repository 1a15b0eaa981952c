// Does the work of all streams, at once if it can. Only a host function that takes its time, or a
// value that has not come, holds a stream up; what depends on them is done when they let go.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <vector>

#include "model/check/common/streams.hpp"
#include "model/hip/work/work.hpp"

namespace wavecheck::hip {

class ProcessState;

// A sequence of work: a stream, or a branch of a graph.
struct Timeline {
  check::Streams::Id id = check::Streams::kNull;
  bool blocking = true;  // waits for the null stream, and is waited for by it

  // For waiting for its own work, without that of the null stream since.
  [[nodiscard]] Timeline alone() const { return {id, id == check::Streams::kNull}; }
};

struct Completion {
  bool done = false;
  check::Streams::Mark mark;
  std::chrono::steady_clock::time_point time;
};
using Ticket = std::shared_ptr<Completion>;

// All calls need the API's lock, which those that wait give up meanwhile.
class WorkQueue {
 public:
  explicit WorkQueue(ProcessState& hip) : hip_(hip) {}

  // The work also comes after `after`, and completes `ticket` if there is one.
  void submit(Timeline timeline, Work work, std::vector<Ticket> after = {},
              Ticket ticket = nullptr);
  // Completes with all that the timeline has been given so far, and with `after`.
  Ticket mark(Timeline timeline, std::vector<Ticket> after = {});

  [[nodiscard]] bool is_held(Timeline timeline) const;
  // The host waits, and the race checker hears of that.
  void wait_for(const Ticket& ticket);
  void wait_for(Timeline timeline);
  void wait_for_all();
  // Gives the host functions that this call has started a moment to return, so that a run with
  // quick ones does all in the order of submission.
  void linger(Timeline timeline);

  // The program may learn through a host function that the work before it is done. That orders what
  // later calls submit, but not the other branches of the function's graph.
  void begin_call();

  // Whether this thread is one that runs a host function.
  static bool in_host_function();

 private:
  struct Entry {
    Timeline timeline;
    Work work;
    const char* call_name;
    std::vector<Ticket> after;
    Ticket ticket;
    u64 number = 0;
    bool started = false;
  };
  using Place = std::list<Entry>::iterator;

  void enter(const Entry& entry);
  void complete(const Entry& entry);
  // False if the entry has to stay.
  bool attempt(Place entry);
  void start_host_function(Place entry);
  void start_polling();
  void advance();
  template <class Condition>
  void wait_until(const Condition& condition);

  ProcessState& hip_;
  std::list<Entry> held_;  // in the order of submission
  std::vector<check::Streams::Mark> told_to_host_;
  std::condition_variable_any progress_;
  u64 last_number_ = 0;
  bool polling_ = false;
  bool started_host_function_ = false;
};

}  // namespace wavecheck::hip
