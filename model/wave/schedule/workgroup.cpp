#include "model/wave/schedule/workgroup.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "model/wave/alu/rows.hpp"
#include "model/wave/interface/polling.hpp"
#include "model/wave/state/chain.hpp"
#include "model/wave/state/cluster_barriers.hpp"

namespace wavecheck::wave {
namespace {

// How many backward branches a wave may take before the next wave gets its turn.
constexpr i32 kTurn = 4096;
// A workgroup yields to others when the costs of its waves' turns add up to this. A turn that polls
// costs much. Every turn costs a little, since a wave may be waiting without visibly polling.
constexpr i32 kPatience = 1 << 20;

// Waves use the same registers, which would compete for a few sets of the host's cache if each
// wave began a page. An odd number of half rows apart, those of 32 lanes fill each other's gaps.
constexpr std::size_t kCacheWay = 4096;
constexpr std::size_t kStagger = 9 * sizeof(u32) * kMaxLanes / 2;

// Runs a wave until it stops or has used up its budget. Returns the turn's cost; see kPatience.
i32 take_turn(Wave& wave, i32 budget) {
  wave.budget = budget;
  wave.polled = false;
  run_steps(wave, wave.next);
  const bool yielded = wave.state == Wave::State::running;
  // A polling loop with a barrier in it stops there each time, and never uses up its budget.
  if (wave.polled) return yielded ? kPatience : kPatience / 256;
  if (yielded) wave.worker->polls.any_changed = true;  // it is busy, whatever others wait for
  return yielded ? kTurn : 1;
}

}  // namespace

std::byte* Workgroup::Buffer::at_least(u64 bytes) {
  if (!storage_ || bytes > bytes_) {
    storage_ =
        std::make_unique<memory::Storage>(std::max<u64>(bytes, 1), 0, memory::Storage::Use::sparse);
    bytes_ = bytes;
  }
  return storage_->data();
}

// Sets up what all workgroups of a launch have in common.
void Workgroup::prepare(const Dispatch& dispatch, WorkerState& worker) {
  const PreparedLaunch& launch = dispatch.launch();
  const u32 lane_count = launch.descriptor.wave_size();
  entry_ =
      worker.code_at(first_instruction_of(dispatch.target(), launch), {launch.descriptor.mode});
  if (entry_ == nullptr)
    throw WaveStopped(WaveStopped::Cause::bad_code, "the kernel's entry is not in the code object",
                      {}, {launch.entry});

  const Segment lds{lds_.at_least(launch.lds_bytes), launch.lds_bytes};
  // Lanes' scratch lies an odd number of cache lines apart, or all would share one host cache set.
  const u32 lane_stride = ((launch.scratch_bytes + 63) / 64 | 1) * 64;
  const u64 scratch_bytes = u64{lane_stride} * lane_count;

  waves_.resize((launch.workgroup_size.volume() + lane_count - 1) / lane_count);
  if (memory_.size() < waves_.size()) memory_.resize(waves_.size());
  for (std::size_t i = 0; i < waves_.size(); ++i) {
    WaveMemory& memory = memory_[i];
    // Storage starts as zeros, which the constant rows and slots rely on.
    std::byte* const state = memory.state.at_least(sizeof(Wave) + kCacheWay);
    Wave& wave = *(waves_[i] = reinterpret_cast<Wave*>(state + i * kStagger % kCacheWay));
    wave.lane_count = lane_count;
    wave.all_lanes = ~LaneMask{0} >> (kMaxLanes - lane_count);
    wave.worker = &worker;
    wave.barriers = &barriers_;
    wave.merge = merger_for(worker.level);
    wave.shadow = nullptr;
    wave.lds = lds;
    wave.last_polls = {};
    wave.scratch = {memory.scratch.at_least(scratch_bytes), launch.scratch_bytes, lane_stride};
    std::iota(wave.row(kLaneRow), wave.row(kLaneRow) + kMaxLanes, 0);
  }
  if (!std::ranges::equal(observers_, launch.observers)) {
    observers_.assign(launch.observers.begin(), launch.observers.end());
    followers_.clear();
  }
  // An observer that had no use for a follower may have one now that it has studied this kernel.
  followers_.resize(observers_.size());
  for (std::size_t i = 0; i < followers_.size(); ++i)
    if (!followers_[i]) followers_[i] = observers_[i]->follow_workgroups();
  while (!followers_.empty() && !followers_.back()) followers_.pop_back();
  audience_ = audience_in(launch, followers_, audience_members_);
  if (worker.needs.definedness) shadow_.attach(waves_);
  prepared_for_ = worker.launch_number;
}

void Workgroup::start(const Dispatch& dispatch, WorkerState& worker, u64 index) {
  if (prepared_for_ != worker.launch_number) prepare(dispatch, worker);
  const Dim3 id = dispatch.workgroup_id(index);
  const Dim3 size = dispatch.size_of(id);
  const u32 lane_count = dispatch.launch().descriptor.wave_size();
  wave_count_ = (static_cast<u32>(size.volume()) + lane_count - 1) >> std::countr_zero(lane_count);
  const std::span waves = std::span(waves_).first(wave_count_);
  const Step* const entry = entry_;
  for (u32 i = 0; i < waves.size(); ++i) {
    Wave& wave = *waves[i];
    wave.id = {id, i};
    wave.state = Wave::State::running;
    wave.next = entry;
    wave.straddling_load.operation = nullptr;
    wave.calls.clear();
  }
  dispatch.set_registers(waves, id, size);
  repetition_.restart();
  awaits_host_ = false;
  worker.prefetcher.next_workgroup();
  barriers_.start(waves);
  if (worker.needs.definedness) shadow_.forget_memory(waves);
  for (WorkgroupObserver* follower : audience_.begins_and_ends)
    follower->begins(dispatch.launch(), id, wave_count_);
}

Workgroup::Outcome Workgroup::run(const Dispatch& dispatch, Shuffle shuffle, bool all_wait) {
  const std::span waves = std::span(waves_).first(wave_count_);
  WorkerState& worker = *waves[0]->worker;
  worker.followers = followers_;
  worker.audience = audience_;
  for (i32 patience = kPatience;;) {
    if (shuffle != nullptr) std::ranges::shuffle(waves, *shuffle);
    for (Wave* wave : waves)
      if (wave->state == Wave::State::running && !dispatch.must_stop())
        patience -=
            take_turn(*wave, shuffle != nullptr ? static_cast<i32>((*shuffle)() % kTurn) : kTurn);
    if (barriers_.counts(Barriers::kWorkgroup).members == 0) break;  // all waves have ended
    if (std::ranges::find(waves, Wave::State::running, &Wave::state) == waves.end())
      hang(Hung::Cause::barrier);
    if (dispatch.must_stop() || dispatch.must_pause()) return Outcome::waiting;
    if (patience <= 0) {
      step_aside(dispatch, all_wait);
      return Outcome::waiting;
    }
  }
  for (WorkgroupObserver* follower : audience_.begins_and_ends) follower->ends();
  if (const auto& clusters = worker.counters->clusters)
    clusters->workgroup_ended(waves[0]->id.workgroup);
  return Outcome::ended;
}

void Workgroup::step_aside(const Dispatch& dispatch, bool all_wait) {
  constexpr u32 kLargestBlock = 16;
  const u32 vgprs =
      std::min(dispatch.launch().descriptor.vgpr_blocks * kLargestBlock, dispatch.target().vgprs());
  const WorkerState::Reach reach = waves_[0]->worker->take_reach();
  repetition_.note(std::span(waves_).first(wave_count_), vgprs, reach, all_wait);
  awaits_host_ = std::max(reach, repetition_.reach()) == WorkerState::Reach::host;
  if (repetition_.goes_in_circles() && repetition_.reach() == WorkerState::Reach::workgroup)
    hang(Hung::Cause::spin);
}

void Workgroup::hang(Hung::Cause cause) const {
  std::vector<Hung::Place> places;
  list_waves(places);
  throw Hung(cause, std::move(places), 0);
}

void Workgroup::list_waves(std::vector<Hung::Place>& places) const {
  for (const Wave* wave : std::span(waves_).first(wave_count_)) {
    if (wave->state == Wave::State::ended) continue;
    const Site site{wave->id, awaited_read(*wave->next->operation), wave->calls.innermost_first()};
    places.push_back({wave->id, site.path(), wave->state == Wave::State::at_barrier});
  }
}

}  // namespace wavecheck::wave
