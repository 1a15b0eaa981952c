// The races of one launch whose load may never be used. Each waits until the loading workgroup has
// ended. A store may also come after that, so this keeps what the waves of every workgroup have
// executed. Any thread may use it.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "model/check/race/race.hpp"
#include "model/check/race/uses/loads.hpp"
#include "model/memory/storage.hpp"

namespace wavecheck::check::race {

using WorkgroupActivity = std::vector<Activity>;  // by wave

// The load of a race.
struct Reader {
  u32 workgroup;  // as in a Stamp
  u32 wave;
  CodePlace load;
  LaneMask lanes;
};

class PendingRaces {
 public:
  struct Pending {
    Reader reader;
    Race race;
    // The race's, which may be freed meanwhile.
    std::unique_ptr<const memory::Allocation> allocation;
    wave::WaveId wave;  // this and the next two make the Site of the later access
    const wave::Operation* operation = nullptr;
    std::vector<u64> calls;
    u64 times = 0;
    std::size_t position = 0;  // among those of its workgroup, by age
  };
  struct OfWorkgroup {
    std::map<u64, Pending> races;                       // by a hash of the instructions and lanes
    std::shared_ptr<const WorkgroupActivity> activity;  // so far; null if that is not known
  };

  PendingRaces(u32 first_workgroup, u64 workgroups);

  // Null while the workgroup runs. Empty if the launch has kept too much already.
  [[nodiscard]] const WorkgroupActivity* activity_of_ended(u32 workgroup) const {
    return ended()[workgroup - first_workgroup_].load();
  }
  // Lets `change` add to the races of a workgroup. Returns false instead if that has ended.
  bool add(u32 workgroup, const std::function<void(OfWorkgroup&)>& change);
  // Whether any race in global memory has had to wait.
  std::atomic<bool> has_global_races = false;

  // A copy that lasts as long as the launch, for `end`.
  const WorkgroupActivity* keep(const WorkgroupActivity& activity);
  // Returns the races that were waiting for this workgroup.
  OfWorkgroup end(u32 workgroup, const WorkgroupActivity* activity);
  // Those of the workgroups that never ended, as the launch was stopped.
  std::map<u32, OfWorkgroup> take_rest() { return std::move(by_workgroup_); }

 private:
  [[nodiscard]] std::atomic<const WorkgroupActivity*>* ended() const {
    return reinterpret_cast<std::atomic<const WorkgroupActivity*>*>(ended_.data());
  }

  u32 first_workgroup_;
  memory::Storage ended_;
  std::atomic<bool> has_races_ = false;
  std::mutex mutex_;
  std::map<u32, OfWorkgroup> by_workgroup_;
  std::vector<std::unique_ptr<const WorkgroupActivity>> kept_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace wavecheck::check::race
