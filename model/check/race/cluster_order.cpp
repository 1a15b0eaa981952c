#include "model/check/race/cluster_order.hpp"

namespace wavecheck::check::race {

void ClusterReleases::Barrier::complete_if_full() {
  if (signals < members) return;
  signals = 0;
  completed = gathered;
}

ClusterReleases::Barrier& ClusterReleases::barrier_of(const Cluster& cluster) {
  return barriers_.try_emplace(cluster.number, Barrier{cluster.size.volume()}).first->second;
}

void ClusterReleases::signal(const Cluster& cluster, Links& links, const Link* release) {
  const std::scoped_lock lock(mutex_);
  Barrier& barrier = barrier_of(cluster);
  barrier.gathered = links.append(release, barrier.gathered, true);
  ++barrier.signals;
  barrier.complete_if_full();
}

void ClusterReleases::workgroup_ended(const Cluster& cluster) {
  const std::scoped_lock lock(mutex_);
  Barrier& barrier = barrier_of(cluster);
  if (--barrier.members == 0)
    barriers_.erase(cluster.number);
  else
    barrier.complete_if_full();
}

const Link* ClusterReleases::completed(const Cluster& cluster) {
  const std::scoped_lock lock(mutex_);
  return barrier_of(cluster).completed;
}

}  // namespace wavecheck::check::race
