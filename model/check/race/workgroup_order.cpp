#include "model/check/race/workgroup_order.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace wavecheck::check::race {
namespace {

using Role = MemoryEffect::Role;

constexpr std::size_t kMostSpareClocks = 8;

constexpr std::size_t side_of(u32 barrier) { return barrier == wave::kWorkgroupBarrier ? 0 : 1; }

bool invalidates_first_cache(const Target& target, const MemoryEffect& instruction) {
  return instruction.invalidates && instruction.queue != WaitQueue::scalar &&
         instruction.scope != Scope::wave &&
         (!target.invalidates_one_level || instruction.scope < Scope::device);
}

}  // namespace

WorkgroupOrder::WorkgroupOrder(const Target& target, LinkStore& links)
    : target_(target), idle_tracker_(target), queues_(queues_of_channels(target)), links_(links) {}

void WorkgroupOrder::begin_launch(bool in_one_compute_unit, bool in_lockstep) {
  in_one_compute_unit_ = in_one_compute_unit;
  in_lockstep_ = in_lockstep;
  are_clocks_zero_ = false;
  in_order_ = in_one_compute_unit && target_.compute_unit_keeps_order;
  others_need_wait_ = in_order_ && !target_.order_reaches_device;
}

void WorkgroupOrder::begin(u32 workgroup, u32 waves, const std::optional<Cluster>& cluster) {
  workgroup_ = workgroup;
  cluster_ = cluster;
  one_cache_ = in_one_compute_unit_ || target_.one_cache_per_workgroup;
  has_released_globally_ = false;
  if (links_.begin(workgroup) || waves != waves_.size()) {
    zero_ = std::make_shared<Clock>(Clock{std::vector<Row>(waves)});
    are_clocks_zero_ = false;
  }
  if (!std::exchange(are_clocks_zero_, in_lockstep_)) reset_clocks(waves);
  if (std::exchange(rounds_, 0) != 0)
    for (Wave& wave : waves_) wave.cached_rounds = 0;
}

void WorkgroupOrder::reset_clocks(u32 waves) {
  if (waves != waves_.size()) waves_.resize(waves, {idle_tracker_});
  const Knowledge nothing{zero_};
  for (Wave& wave : waves_) {
    wave.tracker = idle_tracker_;
    wave.known = nothing;
    if (!one_cache_) wave.cached = nothing;
    wave.signalled.clock = nullptr;
    wave.last_fence = {};
    wave.barriers = 0;
    wave.before_inner = wave.before_outer = nullptr;
  }
  if (std::exchange(used_named_barriers_, false)) barriers_.fill({});
  barriers_[wave::kWorkgroupBarrier] = {nothing};
  alive_ = ~0U >> (32 - waves);
  waiting_ = may_learn_ = {};
  has_common_clock_ = false;
  lately_acquiring_ = ~0U;
}

Row WorkgroupOrder::issued(const Wave& wave) const {
  Row row;
  for (u8 i = 0; i < channel::kCount; ++i)
    row.times[i] = static_cast<u32>(wave.tracker.latest(queues_[i]).number);
  row.times[Row::kBarriers] = wave.barriers;
  return row;
}

Row WorkgroupOrder::retired(const Wave& wave) const {
  Row row;
  for (u8 i = 0; i < channel::kCount; ++i)
    row.times[i] = static_cast<u32>(wave.tracker.retired(queues_[i]));
  // Fences do not wait for scalar loads.
  row.times[channel::kScalar] = static_cast<u32>(wave.tracker.latest(WaitQueue::scalar).number);
  row.times[Row::kBarriers] = wave.barriers;
  return row;
}

Row WorkgroupOrder::shown_to_workgroup(const Wave& wave) const {
  Row row = retired(wave);
  if (!in_order_) return row;
  for (const u8 i : {channel::kLoad, channel::kStore}) {
    if (others_need_wait_) row.times[i + Row::kWrittenBack] = row.times[i];
    row.times[i] = static_cast<u32>(wave.tracker.latest(queues_[i]).number);
  }
  return row;
}

std::shared_ptr<Clock> WorkgroupOrder::copy_of(const Clock& clock) {
  for (const auto& spare : clocks_) {
    if (spare.use_count() != 1) continue;
    spare->rows = clock.rows;
    spare->kept = nullptr;
    return spare;
  }
  auto made = std::make_shared<Clock>(Clock{clock.rows});
  if (clocks_.size() < kMostSpareClocks) clocks_.push_back(made);
  return made;
}

// Adds the news to what is known, and returns the new clock, which may still be changed.
std::shared_ptr<Clock> WorkgroupOrder::joined(Knowledge& known, const Knowledge& news) {
  std::shared_ptr<Clock> clock = copy_of(*known.clock);
  for (std::size_t i = 0; i < waves_.size(); ++i) clock->rows[i].join(news.clock->rows[i]);
  known = {clock, links_.join(news.ordered, known.ordered),
           links_.join(news.acquired, known.acquired),
           links_.join(news.acquired_in_cluster, known.acquired_in_cluster)};
  return clock;
}

void WorkgroupOrder::execute(u32 wave, const AccessNote& note) {
  if (in_lockstep_) {
    if (invalidates_first_cache(target_, note.memory)) waves_[wave].cached_rounds = rounds_;
    return;
  }
  if (note.memory.role != Role::none) waves_[wave].tracker.execute(note.memory);
  if (note.memory.role == Role::cache) operate_on_caches(wave, note.memory);
  if (note.barrier == wave::BarrierUse::waits_for_workgroup) waiting_[0] |= 1U << wave;
  if (note.barrier == wave::BarrierUse::waits_for_named) waiting_[1] |= 1U << wave;
}

void WorkgroupOrder::operate_on_caches(u32 index, const MemoryEffect& instruction) {
  if (instruction.queue == WaitQueue::scalar) return;
  Wave& wave = waves_[index];
  if (instruction.writes_back && instruction.scope >= Scope::device && target_.several_l2_caches) {
    wave.last_fence = issued(wave);
    const std::shared_ptr<Clock> clock = copy_of(*wave.known.clock);
    for (u32 i = 0; i < waves_.size(); ++i)
      for (u8 stores = channel::kLoad; stores <= channel::kTensor; ++stores)
        clock->rows[i].times[stores + Row::kWrittenBack] =
            (i == index ? wave.last_fence : clock->rows[i]).times[stores];
    wave.known.clock = clock;
    if (cluster_) cluster_->releases->write_back(*cluster_, links_, wave.known.ordered);
  }
  if (!instruction.invalidates || instruction.scope == Scope::wave) return;
  if (target_.invalidates_one_level)
    return invalidate_one_level(wave, instruction.scope >= Scope::device);
  if (instruction.scope >= Scope::device) wave.known.acquired = wave.known.ordered;
  if (cluster_) wave.known.acquired_in_cluster = wave.known.ordered;
  if (!one_cache_) wave.cached = wave.known;
}

// An acquire needs both levels. LLVM invalidates L1 first, but its older releases began with L0.
void WorkgroupOrder::invalidate_one_level(Wave& wave, bool is_outer) {
  Knowledge& known = wave.known;
  if (one_cache_) {
    (is_outer ? wave.before_outer : wave.before_inner) = known.ordered;
    if (wave.before_outer == wave.before_inner)
      known.acquired = known.ordered;
    else if (!is_outer)
      known.acquired = links_.join(std::exchange(wave.before_outer, nullptr), known.acquired);
  } else if (is_outer) {
    // All waves of the workgroup share L1.
    known.acquired = known.ordered;
    if (wave.cached.ordered == known.ordered) wave.cached.acquired = known.ordered;
  } else {
    wave.cached = known;
  }
}

void WorkgroupOrder::gather(Barrier& barrier, u32 wave, const Row& own) {
  if (!barrier.gathering) {
    if (!barrier.completed.clock) barrier.completed.clock = zero_;
    barrier.gathering = copy_of(*barrier.completed.clock);
  }
  std::vector<Row>& rows = barrier.gathering->rows;
  rows[wave].join(own);
  const Knowledge& known = waves_[wave].known;
  if (known.clock != barrier.completed.clock)
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].join(known.clock->rows[i]);
  if (known.ordered != barrier.completed.ordered)
    barrier.ordered = links_.join(known.ordered, barrier.ordered);
  if (known.acquired != barrier.completed.acquired)
    barrier.acquired = links_.join(known.acquired, barrier.acquired);
  if (known.acquired_in_cluster != barrier.completed.acquired_in_cluster)
    barrier.acquired_in_cluster =
        links_.join(known.acquired_in_cluster, barrier.acquired_in_cluster);
}

// A wave that ends counts as signalling the barrier, with all its accesses complete.
void WorkgroupOrder::end_wave(u32 wave) {
  alive_ &= ~(1U << wave);
  if (alive_ == 0) return;
  Row own = issued(waves_[wave]);
  if (others_need_wait_)
    for (const u8 i : {channel::kLoad, channel::kStore})
      own.times[i + Row::kWrittenBack] = own.times[i];
  gather(barriers_[wave::kWorkgroupBarrier], wave, own);
}

void WorkgroupOrder::signal(u32 index, u32 barrier) {
  Wave& wave = waves_[index];
  ++wave.barriers;
  wave.last_fence = issued(wave);
  gather(barriers_[barrier], index, shown_to_workgroup(wave));
  if (barrier == wave::kWorkgroupBarrier)
    wave.signalled = wave.known;
  else
    used_named_barriers_ = true;
}

void WorkgroupOrder::complete(u32 id, u32 waves) {
  if (in_lockstep_) {
    ++rounds_;
    return;
  }
  Barrier& barrier = barriers_[id];
  barrier.completed = {std::move(barrier.gathering), barrier.ordered, barrier.acquired,
                       barrier.acquired_in_cluster};
  may_learn_[side_of(id)] |= waves;
  has_common_clock_ |= id == wave::kWorkgroupBarrier;
  // A waiting wave does nothing before it passes, so it can take the clock now. The sooner all have
  // it, the sooner old accesses can be dropped.
  for (u32 left = waves & waiting_[side_of(id)]; left != 0; left &= left - 1)
    learn(static_cast<u32>(std::countr_zero(left)), id);
}

void WorkgroupOrder::pass(u32 wave, u32 barrier) {
  for (u32& waiting : waiting_) waiting &= ~(1U << wave);
  if ((may_learn_[side_of(barrier)] >> wave & 1) != 0) learn(wave, barrier);
}

void WorkgroupOrder::learn(u32 index, u32 barrier) {
  may_learn_[side_of(barrier)] &= ~(1U << index);
  Wave& wave = waves_[index];
  const Knowledge& news = barriers_[barrier].completed;
  if (barrier == wave::kWorkgroupBarrier && wave.known == wave.signalled)
    wave.known = news;
  else if (news.clock)
    joined(wave.known, news);
}

const Clock* WorkgroupOrder::take_common_clock() {
  if ((may_learn_[0] & alive_) != 0 || !std::exchange(has_common_clock_, false)) return nullptr;
  return barriers_[wave::kWorkgroupBarrier].completed.clock.get();
}

bool WorkgroupOrder::all_know(const Stamp& stamp) const {
  for (u32 left = alive_ & ~(1U << stamp.wave); left != 0; left &= left - 1)
    if (!waves_[static_cast<u32>(std::countr_zero(left))].known.clock->knows(stamp)) return false;
  return true;
}

bool WorkgroupOrder::any_other_knows(const Stamp& stamp) const {
  for (u32 wave = 0; wave < waves_.size(); ++wave) {
    const Knowledge& known = waves_[wave].known;
    if (wave != stamp.wave && (known.clock->knows(stamp) || known.ordered != nullptr)) return true;
  }
  return false;
}

bool WorkgroupOrder::knows(const Knowledge& knowledge, const Link* link, const Stamp& stamp,
                           bool may_give_up) {
  if (stamp.workgroup == workgroup_)
    return knowledge.clock->knows(stamp) ||
           links_.knows(knowledge.ordered, {stamp, true, false, may_give_up});
  const bool is_in_cache =
      needs_write_back(target_, stamp) && !(cluster_ && cluster_->can_read_from_l2(links_, stamp));
  return links_.knows(link, {stamp, false, is_in_cache, may_give_up});
}

bool WorkgroupOrder::comes_after(u32 wave, const Stamp& stamp, bool may_give_up) {
  if (stamp.workgroup == workgroup_ && stamp.wave == wave) return true;
  if (in_lockstep_) return stamp.workgroup == workgroup_ && stamp.time <= rounds_;
  const Knowledge& known = waves_[wave].known;
  return knows(known, known.ordered, stamp, may_give_up);
}

bool WorkgroupOrder::sees(u32 wave, const Stamp& write, Scope reach) {
  const bool within = write.workgroup == workgroup_;
  if (within ? one_cache_ || reach >= Scope::workgroup || write.wave == wave
             : reach >= (in_cluster(write) ? Scope::workgroup : Scope::device))
    return comes_after(wave, write);
  if (in_lockstep_) return within && write.time <= waves_[wave].cached_rounds;
  const Knowledge& known = one_cache_ ? waves_[wave].known : waves_[wave].cached;
  return knows(known, in_cluster(write) ? known.acquired_in_cluster : known.acquired, write, false);
}

// A wave's LDS accesses keep their order, as do its transfers and the arrival that follows them.
LdsRelease WorkgroupOrder::release_in_lds(u32 index, u8 flag_channel) {
  Wave& wave = waves_[index];
  wave.last_fence = issued(wave);
  Row own = shown_to_workgroup(wave);
  for (u8 i = 0; i < channel::kCount; ++i)
    if (i == channel::kLds || queues_[i] == queues_[flag_channel])
      own.times[i] = wave.last_fence.times[i];
  return {wave.known, own};
}

void WorkgroupOrder::acquire(u32 wave, u32 from, const LdsRelease& release) {
  joined(waves_[wave].known, release.knowledge)->rows[from].join(release.own);
}

const Link* WorkgroupOrder::release_globally(u32 index, u8 flag_channel) {
  has_released_globally_ = true;
  if (links_.is_full()) return &kKnowsEverything;
  Wave& wave = waves_[index];
  wave.last_fence = issued(wave);
  const Clock& clock = *wave.known.clock;
  if (clock.kept == nullptr) clock.kept = links_.keep(clock.rows);
  return links_.release(
      {workgroup_, index, shown_to_workgroup(wave), retired(wave), clock.kept, others_need_wait_},
      wave.known.ordered, time(index, flag_channel), flag_channel);
}

void WorkgroupOrder::acquire(u32 wave, const Link* link) {
  // A wave that polls meets the same links again and again.
  if (std::exchange(lately_acquiring_, wave) != wave) lately_acquired_.fill(nullptr);
  const std::size_t slot = std::bit_cast<std::uintptr_t>(link) / 8 * 0x9e3779b97f4a7c15 >> 58;
  if (std::exchange(lately_acquired_[slot], link) == link) return;
  const Link*& ordered = waves_[wave].known.ordered;
  ordered = links_.join(link, ordered);
}

// The device libraries of ROCm 5 and 6 invalidate the caches before this barrier and not after it.
// Their users could not mend that, so the barrier counts as doing it.
void WorkgroupOrder::pass_grid_barrier(u32 wave, const Link* released) {
  acquire(wave, released);
  waves_[wave].known.acquired = waves_[wave].known.ordered;
  one_cache_ = true;
}

}  // namespace wavecheck::check::race
