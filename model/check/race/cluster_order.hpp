// Order between the workgroups of a cluster. They share their L2 cache, so a release to the cluster
// is a wait, with no write-back.
#pragma once

#include <mutex>
#include <unordered_map>

#include "model/check/race/release.hpp"
#include "model/wave/interface/cluster.hpp"

namespace wavecheck::check::race {

// The cluster of one workgroup.
struct Cluster {
  u32 first_workgroup = 0;  // of the launch, as in Stamp
  wave::Dim3 grid, size, id;
  u64 number = 0;
  bool writes_back = false;  // the kernel has a write-back to the device

  [[nodiscard]] bool is_of_launch(const Stamp& stamp) const {
    return stamp.workgroup >= first_workgroup && stamp.workgroup - first_workgroup < grid.volume();
  }
  [[nodiscard]] bool holds(const Stamp& stamp) const {
    return is_of_launch(stamp) &&
           wave::divided(wave::id_at(stamp.workgroup - first_workgroup, grid), size) == id;
  }
  // A write-back by any workgroup serves its whole cluster. Releases do not record that, so it is
  // assumed wherever the kernel has one.
  [[nodiscard]] bool excuses_write_back(const Stamp& stamp) const {
    return writes_back ? is_of_launch(stamp) : holds(stamp);
  }
};

// What has been released to the barriers of one launch's clusters. Any thread may call it.
class ClusterReleases {
 public:
  void signal(const Cluster& cluster, Links& links, const Link* release);
  void workgroup_ended(const Cluster& cluster);
  // Up to the barrier's latest completion. A workgroup that is ahead may have signalled again
  // since, and that orders nothing yet.
  const Link* completed(const Cluster& cluster);

 private:
  struct Barrier {
    u64 members = 0;
    u64 signals = 0;
    const Link* gathered = nullptr;
    const Link* completed = nullptr;

    void complete_if_full();
  };

  Barrier& barrier_of(const Cluster& cluster);

  std::mutex mutex_;
  std::unordered_map<u64, Barrier> barriers_;
};

}  // namespace wavecheck::check::race
