#include "model/hip/work/host_function.hpp"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "model/hip/call.hpp"
#include "model/runtime/system.hpp"
#include "model/runtime/work/threads.hpp"

namespace wavecheck::hip {
namespace {

using runtime::Standing;

thread_local bool runs_host_function = false;

// What the function's thread shares with the task.
struct Progress {
  std::mutex mutex;
  std::condition_variable changed;
  pid_t thread = 0;  // once it is about to call the function
  bool has_returned = false;
  bool is_attended = true;  // the thread that has started it is still waiting for it
};

void run(const HostCall& host, Progress& progress) {
  pthread_setname_np(pthread_self(), "host function");
  std::unique_lock lock(progress.mutex);
  progress.thread = gettid();
  lock.unlock();
  runs_host_function = true;
  if (host.function != nullptr)
    host.function(host.data);
  else
    host.callback(host.stream, Error::success, host.data);
  runs_host_function = false;
  lock.lock();
  progress.has_returned = true;
  if (progress.is_attended) return progress.changed.notify_one();
  lock.unlock();
  run_hook([](ProcessState& hip) { hip.queue.graph().scheduler().retry(); });
}

// A function that neither blocks nor spins is waited for, so that all work keeps the order of its
// submission and a run can be replayed.
void attend(Progress& progress) {
  constexpr std::chrono::microseconds kBetweenLooks(500);
  std::unique_lock lock(progress.mutex);
  while (!progress.changed.wait_for(lock, kBetweenLooks, [&] { return progress.has_returned; })) {
    const pid_t thread = progress.thread;
    lock.unlock();
    const bool may_be_waiting = thread != 0 && runtime::may_be_waiting(thread);
    lock.lock();
    if (may_be_waiting) break;
  }
  progress.is_attended = false;
}

class HostFunctionTask : public runtime::Task {
 public:
  HostFunctionTask(ProcessState& hip, const HostCall& host) : hip_(hip), host_(host) {}

  Standing advance(runtime::Turn& turn) override {
    if (!progress_) {
      // Through the function, the whole program may learn that the work before it is done.
      check::WorkOrder& order = hip_.device().system().order;
      order.host_waits_for(*order.current());
      hip_.host_watch.let_program_run();
      progress_ = std::make_shared<Progress>();
      std::thread([host = host_, progress = progress_] { run(host, *progress); }).detach();
      turn.unlocked([&] { attend(*progress_); });
    }
    const std::scoped_lock lock(progress_->mutex);
    if (progress_->has_returned) return {};
    return {.state = Standing::State::waiting, .is_stuck = true};
  }

 private:
  ProcessState& hip_;
  HostCall host_;
  std::shared_ptr<Progress> progress_;
};

}  // namespace

std::unique_ptr<runtime::Task> host_function_task(ProcessState& hip, const HostCall& function) {
  return std::make_unique<HostFunctionTask>(hip, function);
}

bool in_host_function() { return runs_host_function; }

}  // namespace wavecheck::hip
