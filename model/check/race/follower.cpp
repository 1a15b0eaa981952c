#include "model/check/race/follower.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "model/check/race/global/global_history.hpp"
#include "model/check/race/lanes/lane_races.hpp"
#include "model/check/race/lds/lds_history.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::check::race {
namespace {

using wave::Space;

bool checks_global_memory(Selection selection) {
  using enum finding::Kind;
  return selection.contains(global_race) || selection.contains(nondeterministic) ||
         selection.contains(same_value_race);
}

class Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(Shared& shared)
      : target_(shared.outlet.setup.target),
        shared_(shared),
        device_(shared.outlet.device),
        order_(target_, device_.links),
        reporter_(shared.outlet),
        lanes_(shared.outlet.setup, reporter_, shared.loads, shared.disputes),
        lds_(order_, reporter_, shared.outlet.setup.cpu_level),
        global_(device_, order_, reporter_, shared.stores,
                checks_global_memory(shared.outlet.setup.selection)) {}

  Events events_in(const wave::PreparedLaunch& launch) override {
    begin_launch(launch);
    const bool of_waves = !order_.is_in_lockstep();
    return {.begins_and_ends = true,
            .wave_ends = of_waves,
            .barrier_signalled = of_waves,
            .barrier_completed = true,
            .barrier_passed = of_waves};
  }

  void begins(const wave::PreparedLaunch& launch, wave::Dim3 id, u32 waves) override {
    const PastLaunch& running = device_.running();
    const u32 workgroup =
        running.first_workgroup + (id.z * running.grid.y + id.y) * running.grid.x + id.x;
    order_.begin(workgroup, waves, enter_cluster(launch, id));
    shapes_.begin_workgroup();
    reporter_.begin(workgroup, waves);
    lanes_.begin(launch.entry, waves, order_.has_one_cache());
    lds_.begin(launch.lds_bytes, flags_.in_lds);
    global_.begin_workgroup();
    locks_.clear();
    has_several_waves_ = waves > 1;
  }

  void ends() override {
    reporter_.end();
    if (const auto& cluster = order_.cluster()) clusters_->workgroup_ended(*cluster);
  }

  void wave_ends(const wave::Site& site) override { order_.end_wave(site.wave.wave); }

  void barrier_signalled(const wave::Site& site, u32 barrier) override {
    const u32 wave = site.wave.wave;
    if (barrier == wave::kClusterBarrier) return signal_cluster(wave);
    if (barrier < wave::kFirstGridBarrier) return order_.signal(wave, barrier);
    const std::scoped_lock lock(device_.grid_mutex);
    const Link*& released = device_.grid_barriers()[barrier];
    released = order_.links().append(order_.release_globally(wave, channel::kLds), released, true);
  }

  void barrier_completed(u32 barrier, u32 waves) override {
    order_.complete(barrier, waves);
    if (!order_.is_in_lockstep()) return retire_what_all_know();
    lanes_.note_barrier_of_all();
    lds_.retire_all();
  }

  void barrier_passed(const wave::Site& site, u32 barrier) override {
    lanes_.note_barrier(site);
    if (barrier == wave::kClusterBarrier) return pass_cluster_barrier(site.wave.wave);
    if (barrier < wave::kFirstGridBarrier) {
      order_.pass(site.wave.wave, barrier);
      return retire_what_all_know();
    }
    const std::scoped_lock lock(device_.grid_mutex);
    order_.pass_grid_barrier(site.wave.wave, device_.grid_barriers()[barrier]);
  }

  void instruction(const wave::Site& site, const wave::Note& note, LaneMask exec) override {
    const auto& own_note = static_cast<const AccessNote&>(note);
    if (own_note.exchanges) lanes_.note_exchange(site);
    if (own_note.selects)
      reporter_.activity_of(site).add_selects(site, exec);
    else if (own_note.jumps)
      reporter_.activity_of(site).add_jump(site);
    else
      order_.execute(site.wave.wave, own_note);
  }

  [[gnu::noinline]] void access(const wave::Site& site, const wave::Note& base,
                                const wave::Access& access) override {
    const auto& note = static_cast<const AccessNote&>(base);
    if (access.space == Space::lds) return follow_in<Space::lds>(site, note, access);
    if (access.space == Space::global) return follow_in<Space::global>(site, note, access);
    reporter_.activity_of(site).add_scratch_access(site, access);
  }

  void block_freed(const wave::Site& site, const wave::Note& note, const memory::Allocation& block,
                   u32 lane) override {
    global_.free(site, static_cast<const AccessNote&>(note), block, lane);
    shared_.disputes.erase(block.address, block.address + block.size);
    const std::scoped_lock lock(shared_.freed_mutex);
    shared_.freed_blocks.push_back(block.address);
  }

  void instruction_done(const wave::Site& site, const wave::Note&) override {
    global_.finish(site);
  }

 protected:
  // `Learns` keeps the instruction's GlobalHistory::Routine. That is right only outside any call
  // and, for a store, while no lock is known: the access's code or style could differ otherwise.
  template <Space In, AccessKind Kind, bool Learns = false>
  WAVECHECK_INLINE void follow(const wave::Site& site, const AccessNote& note,
                               const wave::Access& access) {
    LaneMask stored = access.lanes;
    if (In == Space::lds || can_race(*access.allocation))
      stored &= ~check<In, Kind, Learns>(site, note, access);
    if constexpr (Kind != AccessKind::read) reporter_.activity_of(site).add_store(site, stored);
  }
  [[nodiscard]] bool knows_locks() const { return !locks_.empty(); }

 private:
  void begin_launch(const wave::PreparedLaunch& launch) {
    const PastLaunch& running = device_.running();
    const auto [flags, in_lockstep] = shared_.kernels.at(first_instruction_of(target_, launch));
    flags_ = flags;
    flags_.global |= running.mark->work.stream != 0 && flags.may_signal_other_streams();
    if (flags_.global) device_.links.prepare(running.first_workgroup);
    running.makes_links = flags_.global;
    running.write_back_scope = flags_.of_write_backs;
    order_.begin_launch(is_in_one_compute_unit(target_, launch.descriptor), in_lockstep);
    global_.begin_launch(flags_);
    reporter_.begin_launch(shared_.pending.at(Shared::key_of(launch)), launch.entry);
  }

  // The host shares the runtime's own buffers, and that cannot be seen. Nor do printf and malloc
  // promise any order to the waves that call them.
  static bool can_race(const memory::Allocation& allocation) {
    return allocation.kind == memory::MemoryKind::registered ||
           (allocation.writable && allocation.kind != memory::MemoryKind::runtime);
  }

  std::optional<Cluster> enter_cluster(const wave::PreparedLaunch& launch, wave::Dim3 id) {
    if (!has_clusters(launch)) return std::nullopt;
    clusters_ = &shared_.clusters.at(Shared::key_of(launch));
    const PastLaunch& running = device_.running();
    const wave::ClusterPlace place = place_in_cluster(launch, id);
    return Cluster{running.first_workgroup, running.grid, launch.cluster_size, place.number,
                   clusters_};
  }

  // Without flags_.global, no wave waits for that barrier.
  void signal_cluster(u32 wave) {
    if (const auto& cluster = order_.cluster(); cluster && flags_.global)
      clusters_->signal(*cluster, order_.links(), order_.release_globally(wave, channel::kLds));
  }

  void pass_cluster_barrier(u32 wave) {
    if (const auto& cluster = order_.cluster())
      order_.acquire(wave, clusters_->completed(*cluster));
  }

  template <Space In>
  WAVECHECK_INLINE void follow_in(const wave::Site& site, const AccessNote& note,
                                  const wave::Access& access) {
    if (access.kind == AccessKind::read) return follow<In, AccessKind::read>(site, note, access);
    if (access.kind == AccessKind::write) return follow<In, AccessKind::write>(site, note, access);
    follow<In, AccessKind::atomic>(site, note, access);
  }

  // Returns the lanes that store only to disputed bytes.
  template <Space In, AccessKind Kind, bool Learns>
  WAVECHECK_INLINE LaneMask check(const wave::Site& site, const AccessNote& note,
                                  const wave::Access& access) {
    // This is asked only now, as compiled code may lead into the next kernel on a path that no wave
    // takes: one that ends in __builtin_unreachable.
    if (!order_.is_in_lockstep() && note.in_lockstep) [[unlikely]]
      refuse_shared_code();
    const Style style = style_of<In, Kind>(site, note, access);
    const i32 code = reporter_.code_of(site);
    constexpr bool kStores = Kind == AccessKind::write, kIsGlobal = In == Space::global;
    const bool needs_extent = (kIsGlobal ? global_.prepare() : has_several_waves_) || kStores;
    const Extent extent = needs_extent ? shapes_.extent_of(site, access) : Extent{};
    const bool may_be_disputed =
        lanes_.has_disputes_in(In) || (kStores && !extent.has_lanes_apart());
    if constexpr (!kStores) {
      lanes_.note_read(site.wave.wave, code, note, access);
      if (may_be_disputed) [[unlikely]]
        lanes_.check_read(site, note, access);
    } else if (may_be_disputed) [[unlikely]] {
      reporter_.excuse(lanes_.begin_store(site, style, access));
    } else {
      lanes_.pass_store(site, access);
    }
    if constexpr (kIsGlobal)
      global_.access<Kind>(site, note, style, code, access, extent);
    else if (has_several_waves_)
      lds_.access<Kind>(site, note, style, code, access, extent);
    if (kStores && may_be_disputed) [[unlikely]]
      return lanes_.end_store(site, access, reporter_.take_contested());
    if constexpr (Learns) global_.learn_routine(note, style, code, access);
    return 0;
  }

  [[noreturn, gnu::noinline]] static void refuse_shared_code() {
    throw Unsupported("a kernel branches into the code of one that has run before it");
  }

  template <Space In, AccessKind Kind>
  WAVECHECK_INLINE Style style_of(const wave::Site& site, const AccessNote& note,
                                  const wave::Access& access) {
    Style style = note.style;
    style.kind = Kind;
    constexpr bool kIsAtomic = Kind == AccessKind::atomic;
    if constexpr (In == Space::lds) {
      style.reach = Scope::workgroup;
      style.declared = kIsAtomic || style.polls ? Scope::workgroup : Scope::wave;
    } else if (kIsAtomic && style.declared == Scope::wave && order_.has_one_cache()) {
      style.reach = style.declared = Scope::workgroup;
    }
    if (Kind != AccessKind::read && (!site.calls.empty() || !locks_.empty()) &&
        follow_locks(site, note, access))
      style.declared = style.reach;
    return style;
  }

  // Unoptimised code takes a lock in a called function, so no loop shows that the atomic polls.
  // A store by the same wave to that word releases the lock. Returns whether the access is such a
  // store, and can be atomic.
  [[gnu::noinline]] bool follow_locks(const wave::Site& site, const AccessNote& note,
                                      const wave::Access& access) {
    constexpr std::size_t kMostLocks = 64;
    if (!std::has_single_bit(access.lanes)) return false;
    const std::pair lock(site.wave.wave,
                         access.base + access.offsets[wave::first_lane(access.lanes)]);
    if (std::ranges::count(locks_, lock) != 0)
      return access.kind == AccessKind::write &&
             (access.space == Space::lds || hides_atomic(target_, access.kind, false));
    if (!note.memory.returns || site.calls.empty()) return false;
    if (locks_.size() == kMostLocks) locks_.erase(locks_.begin());
    locks_.push_back(lock);
    return false;
  }

  void retire_what_all_know() {
    if (const Clock* common = order_.take_common_clock()) lds_.retire(*common);
  }

 protected:
  const Target& target_;
  Shared& shared_;
  DeviceHistory& device_;
  WorkgroupOrder order_;
  Reporter reporter_;
  Shapes shapes_;
  LaneRaces lanes_;
  LdsHistory lds_;
  GlobalHistory global_;
  std::vector<std::pair<u32, u64>> locks_;  // waves and addresses
  ClusterReleases* clusters_ = nullptr;
  FlagUse flags_;
  bool has_several_waves_ = false;
};

// Most accesses are loads and stores outside any call. Each sort of them has a function of its own,
// with the rare cases left out. Wider vectors than AVX2's would gain little.
class QuickFollower final : public Follower {
 public:
  using Follower::Follower;

  void access(const wave::Site& site, const wave::Note& base, const wave::Access& access) override {
    using enum AccessKind;
    const auto& note = static_cast<const AccessNote&>(base);
    if (!site.calls.empty()) return Follower::access(site, note, access);
    if (access.space == Space::lds) {
      if (access.kind == read) return in_lds<read>(site, note, access);
      if (access.kind == write) return in_lds<write>(site, note, access);
    } else if (access.space == Space::global) {
      if (access.kind == read) return in_global<read>(site, note, access);
      if (access.kind == write && !knows_locks()) return in_global<write>(site, note, access);
    }
    Follower::access(site, note, access);
  }

 private:
  // This tells the compiler that the detector's stores do not change them.
  using Site = const wave::Site& __restrict;
  using Note = const AccessNote& __restrict;
  using Access = const wave::Access& __restrict;

  template <Space In, AccessKind Kind>
  WAVECHECK_INLINE static void assume(const wave::Site& site, const wave::Access& access) {
    if (!site.calls.empty() || access.space != In || access.kind != Kind) __builtin_unreachable();
  }

  template <AccessKind Kind>
  [[gnu::noinline, gnu::target(WAVECHECK_AVX2)]] void in_lds(Site site, Note note, Access access) {
    assume<Space::lds, Kind>(site, access);
    follow<Space::lds, Kind>(site, note, access);
  }

  template <AccessKind Kind>
  WAVECHECK_INLINE void in_global(Site site, Note note, Access access) {
    const GlobalHistory::Routine* routine = global_.routine_for<Kind>(note, access);
    if (routine == nullptr || lanes_.has_disputes_in(Space::global))
      return without_routine<Kind>(site, note, access);
    if (Shapes::is_run(access)) return by_routine<Kind, true>(site, note, access, *routine);
    by_routine<Kind, false>(site, note, access, *routine);
  }

  template <AccessKind Kind>
  [[gnu::noinline, gnu::target(WAVECHECK_AVX2)]] void without_routine(Site site, Note note,
                                                                      Access access) {
    assume<Space::global, Kind>(site, access);
    follow<Space::global, Kind, true>(site, note, access);
  }

  template <AccessKind Kind, bool IsRun>
  [[gnu::noinline, gnu::target(WAVECHECK_AVX2)]] void by_routine(
      Site site, Note note, Access access, const GlobalHistory::Routine& routine) {
    assume<Space::global, Kind>(site, access);
    const Extent extent =
        IsRun ? Shapes::extent_of_run(access) : shapes_.extent_of_shape(site, access);
    if constexpr (Kind == AccessKind::read) {
      lanes_.note_read(site.wave.wave, routine.code, note, access);
    } else if (!IsRun && !extent.has_lanes_apart()) {
      global_.forget_routine(note);
      return without_routine<Kind>(site, note, access);
    } else {
      lanes_.pass_store(site, access);
    }
    global_.follow<Kind>(routine, site, note, access, extent);
    if constexpr (Kind == AccessKind::write)
      reporter_.activity_of(site).add_store(site, access.lanes);
  }
};

}  // namespace

std::unique_ptr<wave::WorkgroupObserver> make_follower(Shared& shared) {
  if (shared.outlet.setup.cpu_level == wave::CpuLevel::baseline)
    return std::make_unique<Follower>(shared);
  return std::make_unique<QuickFollower>(shared);
}

}  // namespace wavecheck::check::race
