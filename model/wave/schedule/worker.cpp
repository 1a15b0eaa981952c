#include "model/wave/schedule/worker.hpp"

#include <xmmintrin.h>

#include <algorithm>
#include <thread>

#include "model/wave/schedule/seed.hpp"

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
// The workgroups of a cluster yield to each other at each of its barriers. For so many rounds that
// counts as progress, and starts no more clusters.
constexpr u32 kClusterRounds = 4096;

}  // namespace

Worker::Worker(const memory::AddressSpace& memory, const Engine::Options& options, u32 index)
    : seed_(options.seed), index_(index) {
  state_.memory = &memory;
  state_.level = options.cpu_level;
  if (seed_ != 0) random_.emplace();
}

void Worker::begin(Dispatch& dispatch) {
  state_.begin(dispatch.launch(), dispatch.counters());
  if (!random_) return;
  const u64 seed = seed_of_launch(seed_, dispatch.launch().dispatch_id);
  std::seed_seq seeds{static_cast<u32>(seed), static_cast<u32>(seed >> 32), index_};
  random_->seed(seeds);
}

// Starts one more workgroup, or a whole cluster, on this thread, if the target has room for it. A
// thread may always hold one workgroup, and start those that it has already claimed. Otherwise
// later workgroups could fill the device and keep out an earlier one that they are waiting for.
bool Worker::admit(Dispatch& dispatch) {
  if (batch_.first == batch_.end) {
    if (resident_ != 0 && dispatch.extra_residents + 1 >= dispatch.launch().resident_workgroups)
      return false;
    batch_ = dispatch.claim();
    if (batch_.first == batch_.end) return false;
  }
  for (u64 left = dispatch.launch().cluster_size.volume(); left != 0; --left) {
    if (resident_ != 0) ++dispatch.extra_residents;
    if (resident_ == workgroups_.size()) workgroups_.push_back(std::make_unique<Workgroup>());
    workgroups_[resident_++]->start(dispatch, state_, batch_.first++);
  }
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
  const Shuffle shuffle = random_ && dispatch.pace.varies_order ? &*random_ : nullptr;
  Progress::Member member(dispatch.progress(), holds_workgroups());
  if (holds_workgroups()) {
    state_.resume();
    for (const auto& workgroup : residents()) workgroup->resume();
  } else {
    begin(dispatch);
  }

  u32 patience = kClusterRounds;
  for (bool stalled = false; !dispatch.must_stop();) {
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
    if (stalled && resident_ == before && dispatch.is_shared()) std::this_thread::yield();
    if (shuffle != nullptr) std::ranges::shuffle(std::span(workgroups_).first(resident_), *shuffle);

    stalled = true;
    state_.polls = {};
    for (std::size_t i = 0; i < resident_;) {
      if (workgroups_[i]->run(dispatch, shuffle, all_wait) == Workgroup::Outcome::waiting) {
        ++i;
        continue;
      }
      retire(dispatch, i);
      stalled = false;
      patience = kClusterRounds;
    }
    if (dispatch.counters().clusters && state_.polls.any_changed && patience != 0) {
      --patience;
      stalled = false;
    }
    has_moved_ |= !stalled || state_.polls.any_changed;
    if (dispatch.must_pause())
      dispatch.stop(Dispatch::Stop::paused);
    else if (stalled && !dispatch.must_stop())
      vote(dispatch, member, all_wait);
  }
  if (resident_ == 0 && workgroups_.size() > kMostSpare) workgroups_.resize(kMostSpare);
}

// After a round that ended no workgroup. Stops the launch if all threads agree that it waits.
void Worker::vote(Dispatch& dispatch, Progress::Member& member, bool all_wait) const {
  // A loop that reads very many places in turn repeats no poll, and so yields this much later.
  constexpr u64 kLongRound = 512;
  using Reach = WorkerState::Reach;
  const Pace& pace = dispatch.pace;
  const auto is_stuck = [&](const auto& workgroup) {
    return workgroup->repetition().goes_in_circles() &&
           (pace.may_suspend || !workgroup->awaits_host());
  };
  if (member.all_in_circles(all_wait && std::ranges::all_of(residents(), is_stuck)))
    return dispatch.stop(Dispatch::Stop::stuck);
  if (!pace.may_suspend) return;

  const auto [reach, any_repeated, any_changed] = state_.polls;
  const bool has_polled = all_wait && reach != Reach::workgroup;
  if (member.all_quiet(has_polled && !any_changed, pace.quiet_rounds) ||
      (has_polled && member.all_have_polled(
                         any_repeated ? 1 : kLongRound,
                         reach == Reach::host ? pace.host_polling_rounds : pace.polling_rounds)))
    dispatch.stop(Dispatch::Stop::waiting);
}

bool Worker::awaits_host() const {
  return std::ranges::any_of(residents(), &Workgroup::awaits_host);
}

u64 Worker::hash_of_states() const {
  u64 hash = 0;
  for (const auto& workgroup : residents()) hash += workgroup->repetition().latest_state();
  return hash;
}

u64 Worker::list_waves(std::vector<Hung::Place>& places) const {
  for (const auto& workgroup : residents()) workgroup->list_waves(places);
  return batch_.end - batch_.first;
}

}  // namespace wavecheck::wave
