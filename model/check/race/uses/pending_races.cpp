#include "model/check/race/uses/pending_races.hpp"

namespace wavecheck::check::race {
namespace {

constexpr std::size_t kMostKeptBytes = std::size_t{32} << 20;

const WorkgroupActivity kNotKept;

}  // namespace

PendingRaces::PendingRaces(u32 first_workgroup, u64 workgroups)
    : first_workgroup_(first_workgroup),
      ended_(workgroups * sizeof(std::atomic<const WorkgroupActivity*>), 0,
             memory::Storage::Use::sparse) {}

// This sets has_races_ and then looks at the workgroup, and `end` does the reverse. So at least one
// of the two sees the other.
bool PendingRaces::add(u32 workgroup, const std::function<void(OfWorkgroup&)>& change) {
  const std::scoped_lock lock(mutex_);
  has_races_ = true;
  if (activity_of_ended(workgroup) != nullptr) return false;
  change(by_workgroup_[workgroup]);
  return true;
}

const WorkgroupActivity* PendingRaces::keep(const WorkgroupActivity& activity) {
  auto copy = std::make_unique<WorkgroupActivity>(activity);
  for (Activity& wave : *copy) wave.drop_spare_entries();
  const std::scoped_lock lock(mutex_);
  for (const Activity& wave : *copy) kept_bytes_ += wave.bytes_taken();
  if (kept_bytes_ > kMostKeptBytes) return &kNotKept;
  return kept_.emplace_back(std::move(copy)).get();
}

PendingRaces::OfWorkgroup PendingRaces::end(u32 workgroup, const WorkgroupActivity* activity) {
  ended()[workgroup - first_workgroup_] = activity;
  if (!has_races_) return {};
  const std::scoped_lock lock(mutex_);
  auto node = by_workgroup_.extract(workgroup);
  return node ? std::move(node.mapped()) : OfWorkgroup{};
}

}  // namespace wavecheck::check::race
