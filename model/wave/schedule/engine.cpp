#include "model/wave/schedule/engine.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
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
      : memory_(memory), options_(options) {
    options_.threads = std::max(options.threads, 1U);
    sched_getaffinity(0, sizeof allowed_, &allowed_);
    // Build the table of instructions and LLVM's disassembler now, so that their cost does not fall
    // on the first kernel that a program times.
    instruction_set();
    static_cast<void>(isa::Decoder(target));
    give_back(take_crew());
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

  [[nodiscard]] u32 threads() const { return options_.threads; }

  // A crew keeps its memory, so that a launch allocates none unless another is suspended.
  Crew& take_crew() {
    if (spare_crews_.empty()) {
      add_worker(crews_.emplace_back());
      return crews_.back();
    }
    Crew& crew = *spare_crews_.back();
    spare_crews_.pop_back();
    return crew;
  }

  void give_back(Crew& crew) { spare_crews_.push_back(&crew); }

  void run(Dispatch& dispatch, Crew& crew) {
    for (const auto& worker : crew.workers)
      if (worker->holds_workgroups()) dispatch.progress().expect_member();
    if (dispatch.is_shared()) post(dispatch, crew);
    work(*crew.workers[0], dispatch, crew);
    if (dispatch.is_shared()) withdraw();
  }

  [[nodiscard]] std::set<std::string> approximate_instructions() const {
    std::set<std::string> all;
    for (const Crew& crew : crews_)
      for (const auto& worker : crew.workers)
        all.insert(worker->approximate().begin(), worker->approximate().end());
    return all;
  }

 private:
  void add_worker(Crew& crew) {
    crew.workers.push_back(
        std::make_unique<Worker>(memory_, options_, static_cast<u32>(crew.workers.size())));
  }

  // Threads start when a launch first has work for them.
  void post(Dispatch& dispatch, Crew& crew) {
    const int processor = sched_getcpu();
    while (crew.workers.size() < std::min<u64>(options_.threads, dispatch.workgroup_count()))
      add_worker(crew);
    {
      const std::scoped_lock lock(mutex_);
      posted_ = &dispatch;
      posted_crew_ = &crew;
      posted_from_ = processor;
      ++post_count_;
      expected_ = std::count_if(crew.workers.begin() + 1, crew.workers.end(),
                                [](const auto& worker) { return worker->holds_workgroups(); });
    }
    work_posted_.notify_all();
    while (threads_.size() + 1 < std::min<u64>(options_.threads, crew.workers.size())) {
      try {
        threads_.emplace_back([this, index = threads_.size() + 1] { serve(index); });
      } catch (const std::system_error&) {
        options_.threads = static_cast<u32>(threads_.size() + 1);  // the system allows no more
        return;
      }
      // The launch may end before the thread first runs, and it must not pass for the program's.
      pthread_setname_np(threads_.back().native_handle(), kOwnThreadName);
      move_off(processor, threads_.back().native_handle(), allowed_);
    }
  }

  // Takes the launch back, and waits for the threads that are working on it or hold workgroups of
  // it. Any other that has not woken yet will find nothing to do.
  void withdraw() {
    std::unique_lock lock(mutex_);
    work_done_.wait(lock, [this] { return expected_ == 0 && helping_ == 0; });
    posted_ = nullptr;
  }

  void serve(std::size_t index) {
    std::unique_lock lock(mutex_);
    for (u64 seen = 0;;) {
      work_posted_.wait(lock,
                        [&] { return closing_ || (posted_ != nullptr && post_count_ != seen); });
      if (closing_) return;
      seen = post_count_;
      Dispatch& dispatch = *posted_;
      Crew& crew = *posted_crew_;
      if (index >= crew.workers.size()) continue;
      Worker& worker = *crew.workers[index];
      const int busy = posted_from_;
      if (worker.holds_workgroups()) --expected_;
      ++helping_;
      lock.unlock();
      if (sched_getcpu() == busy) move_off(busy, pthread_self(), allowed_);
      work(worker, dispatch, crew);
      lock.lock();
      if (--helping_ == 0) work_done_.notify_one();
    }
  }

  void work(Worker& worker, Dispatch& dispatch, Crew& crew) {
    try {
      worker.run(dispatch);
    } catch (...) {
      worker.drop_workgroups();
      const std::scoped_lock lock(mutex_);
      if (!crew.failure) crew.failure = std::current_exception();
      dispatch.stop(Dispatch::Stop::failed);
    }
  }

  const memory::AddressSpace& memory_;
  Options options_;
  cpu_set_t allowed_{};
  std::deque<Crew> crews_;
  std::vector<Crew*> spare_crews_;
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable work_posted_;
  std::condition_variable work_done_;
  Dispatch* posted_ = nullptr;
  Crew* posted_crew_ = nullptr;
  int posted_from_ = -1;  // processor
  u64 post_count_ = 0;
  std::ptrdiff_t expected_ = 0;  // threads that hold workgroups of it, and have not woken yet
  u32 helping_ = 0;
  bool closing_ = false;
};

Engine::Engine(const Target& target, const memory::AddressSpace& memory, Options options)
    : target_(target), memory_(memory), pool_(std::make_unique<Pool>(target, memory, options)) {}

Engine::~Engine() = default;

Engine::Crew& Engine::take_crew() { return pool_->take_crew(); }

void Engine::give_back(Crew& crew) { pool_->give_back(crew); }

u32 Engine::threads() const { return pool_->threads(); }

void Engine::run(Dispatch& dispatch, Crew& crew) { pool_->run(dispatch, crew); }

std::set<std::string> Engine::approximate_instructions() const {
  return pool_->approximate_instructions();
}

}  // namespace wavecheck::wave
