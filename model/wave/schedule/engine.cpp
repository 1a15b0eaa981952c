#include "model/wave/schedule/engine.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "model/isa/decoder.hpp"
#include "model/wave/instructions/chapters.hpp"
#include "model/wave/schedule/worker.hpp"

namespace wavecheck::wave {

namespace {

// Moves a thread to another processor. Linux may leave a new or woken thread on the processor of
// the busy thread that started it, for longer than a launch takes. Excluding that processor for a
// moment forces the move. A failure only costs speed.
void move_off(int processor, pthread_t thread, const cpu_set_t& allowed) {
  if (processor < 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(static_cast<unsigned>(processor), &others);
  pthread_setaffinity_np(thread, sizeof others, &others);
  pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

}  // namespace

class Engine::Pool {
 public:
  Pool(const Target& target, const memory::AddressSpace& memory, Options options)
      : target_(target), memory_(memory), options_(options) {
    options_.threads = std::max(options.threads, 1U);
    sched_getaffinity(0, sizeof allowed_, &allowed_);
    // Build the table of instructions and LLVM's disassembler now, so that their cost does not fall
    // on the first kernel that a program times.
    instruction_set();
    static_cast<void>(isa::Decoder(target));
    workers_.push_back(std::make_unique<Worker>(memory_, options_, 0));
  }

  ~Pool() {
    {
      const std::scoped_lock lock(mutex_);
      closing_ = true;
    }
    work_posted_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  void run(const PreparedLaunch& launch) {
    Dispatch dispatch(target_, memory_, launch, options_.threads);
    for (Observer* observer : launch.observers) observer->launch_begins(launch);
    const bool shared = options_.threads > 1 && dispatch.workgroup_count() > 1;
    if (shared) post(dispatch);
    work(*workers_[0], dispatch);
    if (shared) withdraw();
    for (Observer* observer : launch.observers) observer->launch_ends(launch);
    if (dispatch.must_end()) give_up(dispatch);
  }

  [[nodiscard]] std::set<std::string> approximate_instructions() const {
    std::set<std::string> all;
    for (const auto& worker : workers_)
      all.insert(worker->approximate().begin(), worker->approximate().end());
    return all;
  }

 private:
  // Ends a stopped launch by throwing its failure, or Hung. It returns only if the time ran out
  // just as the last workgroup ended.
  void give_up(const Dispatch& dispatch) {
    std::vector<Hung::Place> places;
    u64 not_started = dispatch.workgroups_not_claimed();
    for (const auto& worker : workers_) {
      not_started += worker->list_waves(places);
      worker->drop_workgroups();
    }
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (places.empty() && not_started == 0) return;
    if (places.empty()) places.push_back({{}, {dispatch.entry()}});
    throw Hung(dispatch.deadlocked ? Hung::Cause::spin : Hung::Cause::timeout, std::move(places),
               not_started);
  }

  // Threads start when a launch first has work for them.
  void post(Dispatch& dispatch) {
    const int processor = sched_getcpu();
    {
      const std::scoped_lock lock(mutex_);
      posted_ = &dispatch;
      posted_from_ = processor;
      ++post_count_;
    }
    work_posted_.notify_all();
    while (workers_.size() < std::min<u64>(options_.threads, dispatch.workgroup_count())) {
      workers_.push_back(
          std::make_unique<Worker>(memory_, options_, static_cast<u32>(workers_.size())));
      try {
        threads_.emplace_back([this, worker = workers_.back().get()] { serve(*worker); });
      } catch (const std::system_error&) {
        options_.threads = static_cast<u32>(threads_.size() + 1);  // the system allows no more
        return;
      }
      move_off(processor, threads_.back().native_handle(), allowed_);
    }
  }

  // Takes the launch back, and waits for the threads that are working on it. One that has not woken
  // yet will find nothing to do.
  void withdraw() {
    std::unique_lock lock(mutex_);
    posted_ = nullptr;
    work_done_.wait(lock, [this] { return helping_ == 0; });
  }

  void serve(Worker& worker) {
    std::unique_lock lock(mutex_);
    for (u64 seen = 0;;) {
      work_posted_.wait(lock,
                        [&] { return closing_ || (posted_ != nullptr && post_count_ != seen); });
      if (closing_) return;
      seen = post_count_;
      Dispatch& dispatch = *posted_;
      const int busy = posted_from_;
      ++helping_;
      lock.unlock();
      if (sched_getcpu() == busy) move_off(busy, pthread_self(), allowed_);
      work(worker, dispatch);
      lock.lock();
      if (--helping_ == 0) work_done_.notify_one();
    }
  }

  void work(Worker& worker, Dispatch& dispatch) {
    try {
      worker.run(dispatch);
    } catch (...) {
      worker.drop_workgroups();
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      dispatch.stopped = true;
    }
  }

  const Target& target_;
  const memory::AddressSpace& memory_;
  Options options_;
  cpu_set_t allowed_{};
  std::vector<std::unique_ptr<Worker>> workers_;  // the first is the calling thread's
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable work_posted_;
  std::condition_variable work_done_;
  Dispatch* posted_ = nullptr;
  int posted_from_ = -1;  // processor
  u64 post_count_ = 0;
  u32 helping_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
};

Engine::Engine(const Target& target, const memory::AddressSpace& memory, Options options)
    : pool_(std::make_unique<Pool>(target, memory, options)) {}

Engine::~Engine() = default;

void Engine::run(const PreparedLaunch& launch) { pool_->run(launch); }

std::set<std::string> Engine::approximate_instructions() const {
  return pool_->approximate_instructions();
}

}  // namespace wavecheck::wave
