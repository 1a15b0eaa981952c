#include "model/check/race/cluster_order.hpp"

namespace wavecheck::check::race {

bool Cluster::can_read_from_l2(Links& links, const Stamp& store) const {
  if (!is_of_launch(store)) return false;
  const u64 writer = number_of(store);
  return writer == number ||
         links.knows(releases->written_back(writer), {store, false, false, false});
}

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

void ClusterReleases::write_back(const Cluster& cluster, Links& links, const Link* known) {
  if (known == nullptr) return;
  const std::scoped_lock lock(mutex_);
  const Link*& kept = written_back_[cluster.number];
  kept = links.join(kept, known);
}

const Link* ClusterReleases::written_back(u64 number) {
  const std::scoped_lock lock(mutex_);
  const auto found = written_back_.find(number);
  return found == written_back_.end() ? nullptr : found->second;
}

}  // namespace wavecheck::check::race
