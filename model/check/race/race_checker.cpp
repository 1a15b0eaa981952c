#include "model/check/race/race_checker.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_set>

#include "model/check/race/global/global_history.hpp"
#include "model/check/race/kernels.hpp"
#include "model/check/race/lanes/lane_races.hpp"
#include "model/check/race/lds/lds_history.hpp"
#include "model/check/race/lockstep.hpp"
#include "model/check/race/uses/constant_stores.hpp"
#include "model/target/unsupported.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace race {
namespace {

using wave::Space;

// What all workgroups share.
struct Shared {
  Shared(const CheckerSetup& setup, DeviceHistory& device)
      : loads(device.code_paths), outlet{setup, device, loads}, disputes(setup) {}

  static std::pair<u32, u64> key_of(const wave::PreparedLaunch& launch) {
    return {launch.device, launch.dispatch_id};
  }

  Kernels kernels;
  Loads loads;
  Outlet outlet;
  StoresInFlight stores;
  GlobalDisputes disputes;
  std::map<std::pair<u32, u64>, PendingRaces> pending;      // of the launches that are under way
  std::map<std::pair<u32, u64>, ClusterReleases> clusters;  // likewise, if they have clusters
  std::mutex freed_mutex;
  std::vector<u64> freed_blocks;  // since a launch last ended
};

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
        lds_(order_, reporter_),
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

  void access(const wave::Site& site, const wave::Note& note, const wave::Access& access) override {
    follow(site, static_cast<const AccessNote&>(note), access);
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
  // Each space and kind has its own copy of the path that most accesses take.
  WAVECHECK_INLINE void follow(const wave::Site& site, const AccessNote& note,
                               const wave::Access& access) {
    if (access.space == Space::lds) return follow_in<Space::lds>(site, note, access);
    if (access.space == Space::global) return follow_in<Space::global>(site, note, access);
    reporter_.activity_of(site).add_scratch_access(site, access);
  }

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
    const bool is_checked = In == Space::lds || can_race(*access.allocation);
    if (access.kind == AccessKind::read) {
      if (is_checked) check<In, AccessKind::read>(site, note, access);
      return;
    }
    LaneMask stored = access.lanes;
    if (is_checked)
      stored &= access.kind == AccessKind::write
                    ? ~check<In, AccessKind::write>(site, note, access)
                    : ~check<In, AccessKind::atomic>(site, note, access);
    reporter_.activity_of(site).add_store(site, stored);
  }

  // Returns the lanes that store only to disputed bytes.
  template <Space In, AccessKind Kind>
  WAVECHECK_INLINE LaneMask check(const wave::Site& site, const AccessNote& note,
                                  const wave::Access& access) {
    // This is asked only now, as compiled code may lead into the next kernel on a path that no wave
    // takes: one that ends in __builtin_unreachable.
    if (note.in_lockstep && !order_.is_in_lockstep()) [[unlikely]]
      refuse_shared_code();
    const Style style = style_of<In, Kind>(site, note, access);
    constexpr bool kStores = Kind == AccessKind::write, kIsGlobal = In == Space::global;
    const bool needs_extent = (kIsGlobal ? global_.prepare() : has_several_waves_) || kStores;
    const Extent extent = needs_extent ? shapes_.extent_of(site, access) : Extent{};
    const bool may_be_disputed =
        kStores && !(extent.has_lanes_apart() && lanes_.passes_store(site, access));
    if (may_be_disputed) reporter_.excuse(lanes_.begin_store(site, style, access));
    if constexpr (!kStores) lanes_.read(site, note, access);
    if constexpr (kIsGlobal)
      global_.access<Kind>(site, note, style, access, extent);
    else if (has_several_waves_)
      lds_.access<Kind>(site, note, style, access, extent);
    return may_be_disputed ? lanes_.end_store(site, access, reporter_.take_contested()) : 0;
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

// Wider vectors would gain little.
class FollowerWithAvx2 : public Follower {
 public:
  using Follower::Follower;

  [[gnu::target(WAVECHECK_AVX2)]] void access(const wave::Site& site, const wave::Note& note,
                                              const wave::Access& access) override {
    follow(site, static_cast<const AccessNote&>(note), access);
  }
};

class Checker : public wave::Observer {
 public:
  explicit Checker(const CheckerSetup& setup)
      : setup_(setup),
        device_(setup, setup.order != nullptr ? *setup.order : one_stream_),
        shared_(setup, device_) {}

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }

  void launch_begins(const wave::PreparedLaunch& launch) override {
    note_running(launch);
    device_.begin_launch(launch);
    shared_.disputes.launch_begins();
    const PastLaunch& running = device_.running();
    shared_.pending.try_emplace(Shared::key_of(launch), running.first_workgroup,
                                running.grid.volume());
    if (has_clusters(launch)) shared_.clusters.try_emplace(Shared::key_of(launch));
  }

  void launch_resumes(const wave::PreparedLaunch& launch) override {
    note_running(launch);
    device_.resume_launch(launch);
  }

  void launch_ends(const wave::PreparedLaunch& launch) override {
    auto pending = shared_.pending.extract(Shared::key_of(launch));
    for (const auto& [workgroup, its] : pending.mapped().take_rest())
      for (const auto& [key, race] : its.races) shared_.outlet.settle(race, its.activity.get());
    shared_.clusters.erase(Shared::key_of(launch));
    shared_.disputes.launch_ends();
    // The device library may have used the address of a small block again.
    for (const u64 address : std::exchange(shared_.freed_blocks, {}))
      if (setup_.memory.find(address) == nullptr) device_.forget(address);
    device_.end_launch(launch);
  }

  void survey(std::span<const wave::Operation* const> operations) override {
    shared_.loads.add(operations);
    worth_following_ = worth_following(operations);
    stores_of_constants_ = stores_of_constants(operations);
    in_lockstep_ = Kernels::may_be_entry(running_entry_) &&
                   std::ranges::count(operations, running_entry_, &wave::Operation::address) != 0 &&
                   runs_in_lockstep(setup_, operations, running_keeps_order_);
  }

  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    shared_.kernels.add(operation, in_lockstep_);
    return note_of(setup_, operation,
                   {worth_following_.contains(&operation),
                    stores_of_constants_.contains(&operation), in_lockstep_});
  }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    if (wave::best_cpu_level() == wave::CpuLevel::baseline)
      return std::make_unique<Follower>(shared_);
    return std::make_unique<FollowerWithAvx2>(shared_);
  }

  void host_copy(const wave::HostAccess& source, const wave::HostAccess& destination) override {
    shared_.disputes.host_copy(source, destination);
  }

  void host_access(const wave::HostAccess& access) override {
    shared_.disputes.host_access(access);
    if (setup_.selection.contains(finding::Kind::global_race))
      device_.host_access(access.kind, access.address, access.bytes, access.call);
  }

  void value_awaited(const wave::HostAccess& value) override {
    device_.value_awaited(value.address, value.bytes);
  }

  void allocation_ends(const memory::Allocation& allocation) override {
    shared_.disputes.erase(allocation.address, allocation.address + allocation.size);
    device_.forget(allocation.address);
  }

 private:
  void note_running(const wave::PreparedLaunch& launch) {
    const Target& target = setup_.target;
    running_entry_ = first_instruction_of(target, launch);
    running_keeps_order_ =
        target.compute_unit_keeps_order && is_in_one_compute_unit(target, launch.descriptor);
  }

  CheckerSetup setup_;
  WorkOrder one_stream_;
  DeviceHistory device_;
  Shared shared_;
  u64 running_entry_ = 0;
  bool running_keeps_order_ = false;
  // Of the latest survey.
  bool in_lockstep_ = false;
  std::unordered_set<const wave::Operation*> worth_following_, stores_of_constants_;
};

}  // namespace
}  // namespace race

std::unique_ptr<wave::Observer> make_race_checker(const CheckerSetup& setup) {
  return std::make_unique<race::Checker>(setup);
}

}  // namespace wavecheck::check
