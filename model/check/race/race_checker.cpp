#include "model/check/race/race_checker.hpp"

#include <algorithm>
#include <unordered_set>

#include "model/check/race/follower.hpp"
#include "model/check/race/lockstep.hpp"
#include "model/check/race/uses/constant_stores.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace race {
namespace {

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
    auto note = note_of(setup_, operation,
                        {worth_following_.contains(&operation),
                         stores_of_constants_.contains(&operation), in_lockstep_});
    if (note && note->accesses && note->memory.addressing != wave::Addressing::lds)
      note->number = numbered_notes_++;
    return note;
  }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return make_follower(shared_);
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
  u8 numbered_notes_ = 0;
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
