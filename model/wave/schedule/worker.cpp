#include "model/wave/schedule/worker.hpp"

#include <xmmintrin.h>

#include <algorithm>
#include <thread>

namespace wavecheck::wave {
namespace {

// Sets the host's default rounding and subnormals while waves run. The calling thread belongs to
// the program under test, which may have changed them.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() { _mm_setcsr(kNearestWithMaskedExceptions); }
  ~DefaultFloatEnvironment() { _mm_setcsr(saved_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  static constexpr unsigned kNearestWithMaskedExceptions = 0x1f80;
  unsigned saved_ = _mm_getcsr();
};

constexpr std::size_t kMostShuffled = 8;
constexpr std::size_t kMostSpare = 16;

}  // namespace

Worker::Worker(const memory::AddressSpace& memory, const Engine::Options& options, u32 index) {
  state_.memory = &memory;
  state_.level = options.cpu_level;
  if (options.seed == 0) return;
  std::seed_seq seeds{static_cast<u32>(options.seed), static_cast<u32>(options.seed >> 32), index};
  random_.emplace(seeds);
}

// Starts one more workgroup on this thread, if the target has room for it. A thread may always hold
// one workgroup, and start those that it has already claimed. Otherwise later workgroups could fill
// the device and keep out an earlier one that they are waiting for.
bool Worker::admit(Dispatch& dispatch) {
  if (batch_.first == batch_.end) {
    if (resident_ != 0 && dispatch.extra_residents + 1 >= dispatch.launch().resident_workgroups)
      return false;
    batch_ = dispatch.claim();
    if (batch_.first == batch_.end) return false;
  }
  if (resident_ != 0) ++dispatch.extra_residents;
  if (resident_ == workgroups_.size()) workgroups_.push_back(std::make_unique<Workgroup>());
  workgroups_[resident_++]->start(dispatch, state_, batch_.first++);
  return true;
}

void Worker::retire(Dispatch& dispatch, std::size_t index) {
  const auto resident = std::span(workgroups_).subspan(index, resident_ - index);
  std::ranges::rotate(resident, resident.begin() + 1);
  if (--resident_ != 0) --dispatch.extra_residents;
  dispatch.progress().workgroup_ended();
}

void Worker::run(Dispatch& dispatch) {
  const DefaultFloatEnvironment environment;
  const Shuffle shuffle = random_ ? &*random_ : nullptr;
  state_.begin(dispatch.launch(), dispatch.counters());
  Progress::Member member(dispatch.progress());
  batch_ = {};
  resident_ = 0;

  for (bool stalled = false; !dispatch.must_end();) {
    // When all threads are stalled, take a quarter more workgroups. Taking one at a time would make
    // a grid-wide barrier cost quadratic time.
    const bool all_stalled = stalled && member.all_stalled();
    std::size_t wanted = all_stalled ? resident_ + resident_ / 4 + 1 : 1;
    if (shuffle != nullptr)
      wanted = std::max<std::size_t>(wanted, 1 + (*shuffle)() % kMostShuffled);
    const std::size_t before = resident_;
    while (resident_ < wanted && admit(dispatch)) {
    }
    if (resident_ == 0) break;
    const bool all_wait = all_stalled && resident_ == before;
    if (stalled && resident_ == before) std::this_thread::yield();
    if (shuffle != nullptr) std::ranges::shuffle(std::span(workgroups_).first(resident_), *shuffle);

    stalled = true;
    for (std::size_t i = 0; i < resident_;) {
      if (workgroups_[i]->run(dispatch, shuffle, all_wait) == Workgroup::Outcome::waiting) {
        ++i;
        continue;
      }
      retire(dispatch, i);
      stalled = false;
    }
    if (stalled && member.all_in_circles(
                       all_wait && std::ranges::all_of(std::span(workgroups_).first(resident_),
                                                       &Workgroup::will_never_end)))
      dispatch.stopped = dispatch.deadlocked = true;
  }
  if (resident_ == 0 && workgroups_.size() > kMostSpare) workgroups_.resize(kMostSpare);
}

u64 Worker::list_waves(std::vector<Hung::Place>& places) const {
  for (const auto& workgroup : std::span(workgroups_).first(resident_))
    workgroup->list_waves(places);
  return batch_.end - batch_.first;
}

}  // namespace wavecheck::wave
