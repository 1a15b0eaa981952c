// Happens-before, as the waves of one workgroup see it: which accesses each of them comes after.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/check/common/wait_tracker.hpp"
#include "model/check/race/cluster_order.hpp"
#include "model/check/race/release.hpp"

namespace wavecheck::check::race {

// A vector clock, with a row for each wave of the workgroup. Waves share clocks, and copy on write.
struct Clock {
  std::vector<Row> rows;
  mutable const Row* kept = nullptr;  // a copy that outlives the workgroup, once one is needed

  [[nodiscard]] bool knows(const Stamp& stamp) const {
    return rows[stamp.wave].times[stamp.channel] >= stamp.time;
  }
};

// All that a wave comes after.
struct Knowledge {
  std::shared_ptr<const Clock> clock;
  const Link* ordered = nullptr;   // all flags in global memory that have been read
  const Link* acquired = nullptr;  // those of them that came before an invalidation of the caches
  const Link* acquired_in_cluster = nullptr;  // the same for the caches within its cluster

  bool operator==(const Knowledge&) const = default;
};

// What a wave acquires if it reads a write to LDS as a flag.
struct LdsRelease {
  Knowledge knowledge;
  Row own;
};

class WorkgroupOrder {
 public:
  WorkgroupOrder(const Target& target, LinkStore& links);

  // If the kernel runs `in_lockstep`, `execute` is needed only for invalidations of the caches, and
  // `complete` is the only other event.
  void begin_launch(bool in_one_compute_unit, bool in_lockstep);
  void begin(u32 workgroup, u32 waves, const std::optional<Cluster>& cluster);
  // Each instruction that has a note, before its accesses.
  void execute(u32 wave, const AccessNote& note);
  void end_wave(u32 wave);

  void signal(u32 wave, u32 barrier);
  void complete(u32 barrier, u32 waves);
  void pass(u32 wave, u32 barrier);
  // The clock of the workgroup's latest barrier, once every live wave has it. After that, and
  // before, it gives null.
  const Clock* take_common_clock();
  // Whether all live waves come after the access. This is slower than the common clock, but it also
  // counts flags and named barriers.
  [[nodiscard]] bool all_know(const Stamp& stamp) const;
  // Whether any other wave may do so, even one that has ended.
  [[nodiscard]] bool any_other_knows(const Stamp& stamp) const;

  [[nodiscard]] bool is_in_lockstep() const { return in_lockstep_; }
  [[nodiscard]] u32 workgroup() const { return workgroup_; }
  [[nodiscard]] u32 time(u32 wave, u8 channel) const {
    if (in_lockstep_) return rounds_ + 1;
    return static_cast<u32>(waves_[wave].tracker.latest(queues_[channel]).number);
  }
  [[nodiscard]] u32 barriers_signalled(u32 wave) const {
    return in_lockstep_ ? 0 : waves_[wave].barriers;
  }
  [[nodiscard]] const Knowledge& knowledge(u32 wave) const { return waves_[wave].known; }
  // Whether its waves share their first cache.
  [[nodiscard]] bool has_one_cache() const { return one_cache_; }
  [[nodiscard]] const std::optional<Cluster>& cluster() const { return cluster_; }
  // The narrowest scope that holds both this workgroup and the wave of that access. The cluster's
  // scope has the workgroup's place in Scope, and only `instruction` tells the two apart.
  [[nodiscard]] Scope scope_with(const Stamp& stamp, const MemoryEffect& instruction) const {
    const bool is_near =
        stamp.workgroup == workgroup_ || (instruction.reaches_cluster && in_cluster(stamp));
    return is_near ? Scope::workgroup : Scope::device;
  }
  // Whether any of its waves has written what may be a flag for other workgroups.
  [[nodiscard]] bool has_released_globally() const { return has_released_globally_; }
  // Whether the wave has fenced or signalled since this access of its own.
  [[nodiscard]] bool may_have_released(const Stamp& stamp) const {
    if (in_lockstep_) return rounds_ >= stamp.time;
    return waves_[stamp.wave].last_fence.times[stamp.channel] >= stamp.time;
  }
  // How many accesses of that channel the wave has made since it last did so, up to this one.
  [[nodiscard]] u32 unreleased(const Stamp& latest) const {
    return in_lockstep_ ? 1 : latest.time - waves_[latest.wave].last_fence.times[latest.channel];
  }

  // Whether what the wave does now comes after the access, which is of this launch.
  bool comes_after(u32 wave, const Stamp& stamp, bool may_give_up = false);
  // Whether it comes after the write, and a load of this reach cannot get older data from a cache.
  bool sees(u32 wave, const Stamp& write, Scope reach);

  LdsRelease release_in_lds(u32 wave, u8 channel);
  void acquire(u32 wave, u32 from, const LdsRelease& release);

  // Makes the link for a flag, which the wave's latest access of this channel writes.
  const Link* release_globally(u32 wave, u8 channel);
  void acquire(u32 wave, const Link* link);
  void pass_grid_barrier(u32 wave, const Link* released);
  Links& links() { return links_; }

 private:
  struct Wave {
    WaitTracker tracker;
    Knowledge known;
    Knowledge cached;     // what it knew when it last invalidated its own cache
    Knowledge signalled;  // what it knew at its last signal, if that was to the workgroup's barrier
    Row last_fence;
    u32 barriers = 0;
    u32 cached_rounds = 0;  // in lockstep, it stands for `cached`
    // With one cache, and MemoryModel::invalidates_one_level: the flags that it had read when it
    // last invalidated L0, and L1.
    const Link* before_inner = nullptr;
    const Link* before_outer = nullptr;
  };
  struct Barrier {
    Knowledge completed;
    std::shared_ptr<Clock> gathering;  // null before the first signal
    const Link* ordered = nullptr;
    const Link* acquired = nullptr;
    const Link* acquired_in_cluster = nullptr;
  };
  static constexpr u32 kBarriers = 17;

  [[nodiscard]] bool in_cluster(const Stamp& stamp) const {
    return cluster_ && cluster_->holds(stamp);
  }
  void reset_clocks(u32 waves);
  [[nodiscard]] Row issued(const Wave& wave) const;
  [[nodiscard]] Row retired(const Wave& wave) const;
  [[nodiscard]] Row shown_to_workgroup(const Wave& wave) const;
  std::shared_ptr<Clock> copy_of(const Clock& clock);
  void gather(Barrier& barrier, u32 wave, const Row& own);
  void learn(u32 wave, u32 barrier);
  std::shared_ptr<Clock> joined(Knowledge& known, const Knowledge& news);
  void operate_on_caches(u32 wave, const MemoryEffect& instruction);
  void invalidate_one_level(Wave& wave, bool is_outer);
  bool knows(const Knowledge& knowledge, const Link* link, const Stamp& stamp, bool may_give_up);

  const Target& target_;
  const WaitTracker idle_tracker_;
  const std::array<WaitQueue, channel::kCount> queues_;
  Links links_;

  u32 workgroup_ = 0;
  std::optional<Cluster> cluster_;
  bool in_one_compute_unit_ = false;
  bool in_lockstep_ = false;  // then the clocks stay zero
  u32 rounds_ = 0;            // in lockstep: how often the barrier has completed
  bool are_clocks_zero_ = false;
  bool in_order_ = false;   // the waves' global accesses take effect in the order of their issue
  bool one_cache_ = false;  // the waves share their first cache
  bool others_need_wait_ = false;  // as in Release
  bool has_released_globally_ = false;
  std::vector<Wave> waves_;
  std::vector<std::shared_ptr<Clock>> clocks_;  // a pool; one with no other owner is free
  std::shared_ptr<const Clock> zero_;
  std::array<Barrier, kBarriers> barriers_;
  bool used_named_barriers_ = false;
  // A bit for each wave.
  u32 alive_ = 0;
  std::array<u32, 2> waiting_{};    // at the workgroup's barrier, and at a named one
  std::array<u32, 2> may_learn_{};  // its barrier has completed, but it has not taken that clock
  bool has_common_clock_ = false;
  std::array<const Link*, 64> lately_acquired_{};
  u32 lately_acquiring_ = ~0U;  // the wave that those are of
};

}  // namespace wavecheck::check::race
