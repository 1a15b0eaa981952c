// The nodes of the graph of work.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "model/check/common/work_order.hpp"
#include "model/wave/schedule/pace.hpp"

namespace wavecheck::runtime {

using wave::Standing;

// What a task may do while it is the one that runs.
class Turn {
 public:
  // For a launch that has run before.
  [[nodiscard]] virtual const wave::Pace& pace() const = 0;
  // Both give up the lock for as long as `body` takes. The first is for RunningLaunch::run, which
  // other threads may ask to pause. In the second, `body` must not touch the system.
  virtual void run_waves(const std::function<void()>& body) = 0;
  virtual void unlocked(const std::function<void()>& body) = 0;

 protected:
  ~Turn() = default;
};

// What a job does. It is the system's current work during these calls.
class Task {
 public:
  virtual ~Task() = default;

  // Is called again, after other work or after a while, until it says that it has ended.
  virtual Standing advance(Turn& turn) = 0;
  // It is waiting, and will not be called again. If that is a fault, this reports a hang and throws
  // KernelHung.
  virtual void give_up() {}
  // Whether the host could learn of its progress without a call of HIP, and so may be waiting for
  // it in some other way.
  [[nodiscard]] virtual bool may_signal_host() const { return true; }
};

struct Job {
  // The host's return addresses in the call that has submitted a job. They are traced only if that
  // call does not do the job itself, and are empty until then.
  using Call = std::shared_ptr<std::vector<u64>>;

  std::shared_ptr<check::Mark> mark;
  std::unique_ptr<Task> task;  // null for a marker, of which only the place in the order matters
  Call call;
  check::HostView at_submission;

  // What it follows, until it starts.
  std::shared_ptr<const check::Mark> previous;  // in its stream
  std::vector<std::shared_ptr<const check::Mark>> others;
  std::size_t unmet = 0;  // how many of those have not ended
  std::vector<Job*> followers;

  Standing standing;
  bool may_go_on = false;  // it is waiting, and other work has moved since it last ran
  bool is_done = false;
  std::chrono::steady_clock::time_point ended_at;

  check::Work newest_task;  // among itself and all that it follows
  u32 refused_queries = 0;
};

// Stands for a job, and for all that it follows.
using Ticket = std::shared_ptr<Job>;

}  // namespace wavecheck::runtime
