// Order between the workgroups of a cluster. They share their L2 cache, so a release to the cluster
// is a wait, with no write-back.
#pragma once

#include <mutex>
#include <unordered_map>

#include "model/check/race/release.hpp"
#include "model/wave/interface/cluster.hpp"

namespace wavecheck::check::race {

class ClusterReleases;

// The cluster of one workgroup.
struct Cluster {
  u32 first_workgroup = 0;  // of the launch, as in Stamp
  wave::Dim3 grid, size;
  u64 number = 0;
  ClusterReleases* releases = nullptr;

  [[nodiscard]] bool is_of_launch(const Stamp& stamp) const {
    return stamp.workgroup >= first_workgroup && stamp.workgroup - first_workgroup < grid.volume();
  }
  // The number of the cluster that made an access of this launch.
  [[nodiscard]] u64 number_of(const Stamp& stamp) const {
    const wave::Dim3 workgroup = wave::id_at(stamp.workgroup - first_workgroup, grid);
    return wave::flat_index(wave::divided(workgroup, size), wave::divided(grid, size));
  }
  [[nodiscard]] bool holds(const Stamp& stamp) const {
    return is_of_launch(stamp) && number_of(stamp) == number;
  }
  // Whether a store needs no write-back by its own workgroup: it is of this cluster, or another
  // workgroup of its cluster came after it and wrote the cache back.
  [[nodiscard]] bool can_read_from_l2(Links& links, const Stamp& store) const;
};

// What has been released to the barriers of one launch's clusters. Any thread may call it.
class ClusterReleases {
 public:
  void signal(const Cluster& cluster, Links& links, const Link* release);
  void workgroup_ended(const Cluster& cluster);
  // Up to the barrier's latest completion. A workgroup that is ahead may have signalled again
  // since, and that orders nothing yet.
  const Link* completed(const Cluster& cluster);

  // A wave that has read the flags `known` writes its cluster's L2 cache back.
  void write_back(const Cluster& cluster, Links& links, const Link* known);
  // All that the cluster with this number has written back so.
  const Link* written_back(u64 number);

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
  std::unordered_map<u64, const Link*> written_back_;
};

}  // namespace wavecheck::check::race
