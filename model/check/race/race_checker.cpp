#include "model/check/race/race_checker.hpp"

#include <optional>
#include <unordered_map>

#include "model/check/race/global_history.hpp"
#include "model/check/race/lds_history.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace race {
namespace {

// Which flags each kernel reads.
class Kernels {
 public:
  void add(const wave::Operation& operation) {
    constexpr u64 kEntryAlignment = 256;
    if (operation.address % kEntryAlignment != 0) return;
    const std::scoped_lock lock(mutex_);
    by_entry_[operation.address] = {&operation};
  }

  FlagUse flags_of(u64 entry) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_entry_.find(entry);
    if (found == by_entry_.end()) return {true, true, true};
    auto& [operation, flags] = found->second;
    if (!flags) flags = flag_use_of(*operation);
    return *flags;
  }

 private:
  struct Entry {
    const wave::Operation* operation = nullptr;
    std::optional<FlagUse> flags;
  };

  std::mutex mutex_;
  std::unordered_map<u64, Entry> by_entry_;
};

class Follower : public wave::WorkgroupObserver {
 public:
  Follower(const CheckerSetup& setup, DeviceHistory& device, Kernels& kernels, Loads& loads)
      : target_(setup.target),
        device_(device),
        kernels_(kernels),
        order_(setup.target, device.links),
        reporter_(setup, device, loads),
        lds_(order_, reporter_, device.code_paths),
        global_(device, order_, reporter_, setup.selection.contains(finding::Kind::global_race)) {}

  void begins(const wave::PreparedLaunch& launch, wave::Dim3 id, u32 waves) override {
    if (std::exchange(launch_number_, device_.launch_number()) != device_.launch_number()) {
      flags_ = kernels_.flags_of(launch.entry + (launch.descriptor.preload_dwords != 0
                                                     ? target_.preload_header_bytes
                                                     : 0));
      if (flags_.global) device_.links.prepare();
      global_.begin_launch(flags_);
    }
    const PastLaunch& running = device_.running();
    const u32 workgroup =
        running.first_workgroup + (id.z * running.grid.y + id.y) * running.grid.x + id.x;
    order_.begin(workgroup, waves, !launch.descriptor.workgroup_processor_mode);
    reporter_.begin(workgroup, waves);
    lds_.begin(launch.entry, launch.lds_bytes, flags_.in_lds);
    global_.begin_workgroup();
    has_several_waves_ = waves > 1;
  }

  void wave_ends(const wave::Site& site) override { order_.end_wave(site.wave.wave); }

  void barrier_signalled(const wave::Site& site, u32 barrier) override {
    const u32 wave = site.wave.wave;
    if (barrier < wave::kFirstGridBarrier) return order_.signal(wave, barrier);
    const std::scoped_lock lock(device_.grid_mutex);
    const Link*& released = device_.grid_barriers[barrier];
    released = order_.links().append(order_.release_globally(wave, channel::kLds), released, true);
  }

  void barrier_completed(u32 barrier, u32 waves) override {
    order_.complete(barrier, waves);
    retire_what_all_know();
  }

  void barrier_passed(const wave::Site& site, u32 barrier) override {
    if (barrier < wave::kFirstGridBarrier) {
      order_.pass(site.wave.wave, barrier);
      return retire_what_all_know();
    }
    const std::scoped_lock lock(device_.grid_mutex);
    order_.pass_grid_barrier(site.wave.wave, device_.grid_barriers[barrier]);
  }

  void instruction(const wave::Site& site, const wave::Note& note, LaneMask) override {
    order_.execute(site.wave.wave, static_cast<const AccessNote&>(note));
  }

  void access(const wave::Site& site, const wave::Note& note, const wave::Access& access) override {
    const auto& own_note = static_cast<const AccessNote&>(note);
    if (access.kind != AccessKind::read)
      reporter_.wave_stores(site.wave.wave, own_note.store_number, access.lanes);
    if (access.space == wave::Space::global)
      global_.access(site, own_note, access);
    else if (access.space == wave::Space::lds && has_several_waves_)
      lds_.access(site, own_note, access);
  }

  void instruction_done(const wave::Site& site, const wave::Note&) override {
    global_.finish(site.wave.wave);
    reporter_.finish(site);
  }

 private:
  void retire_what_all_know() {
    if (const Clock* common = order_.take_common_clock()) lds_.retire(*common);
  }

  const Target& target_;
  DeviceHistory& device_;
  Kernels& kernels_;
  WorkgroupOrder order_;
  Reporter reporter_;
  LdsHistory lds_;
  GlobalHistory global_;
  u32 launch_number_ = 0;
  FlagUse flags_;
  bool has_several_waves_ = false;
};

class Checker : public wave::Observer {
 public:
  explicit Checker(const CheckerSetup& setup)
      : setup_(setup), device_(setup, setup.streams != nullptr ? *setup.streams : one_stream_) {}

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }
  void launch_begins(const wave::PreparedLaunch& launch) override { device_.begin_launch(launch); }

  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    kernels_.add(operation);
    const StoreNumber store_number = loads_.add(operation);
    std::unique_ptr<AccessNote> note = note_of(setup_.target, operation);
    if (note) note->store_number = store_number;
    return note;
  }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(setup_, device_, kernels_, loads_);
  }

  void host_access(const wave::HostAccess& access) override {
    if (setup_.selection.contains(finding::Kind::global_race))
      device_.host_access(access.kind, access.address, access.bytes, access.call);
  }

  void allocation_ends(const memory::Allocation& allocation) override {
    device_.forget(allocation.address);
  }

 private:
  CheckerSetup setup_;
  Streams one_stream_;
  DeviceHistory device_;
  Kernels kernels_;
  Loads loads_;
};

}  // namespace
}  // namespace race

std::unique_ptr<wave::Observer> make_race_checker(const CheckerSetup& setup) {
  return std::make_unique<race::Checker>(setup);
}

}  // namespace wavecheck::check
