#include "model/wave/state/cluster_barriers.hpp"

namespace wavecheck::wave {

void ClusterBarriers::Barrier::complete_if_full() {
  if (counts.signals == 0 || counts.signals < counts.members) return;
  counts.signals = 0;
  may_pass.fill(~0U);
}

ClusterBarriers::Barrier& ClusterBarriers::barrier_at(const ClusterPlace& place) {
  const auto members = static_cast<u32>(launch_.cluster_size.volume());
  return barriers_.try_emplace(place.number, Barrier{{members}}).first->second;
}

Barriers::Counts ClusterBarriers::counts(Dim3 workgroup) {
  const std::scoped_lock lock(mutex_);
  return barrier_at(place_in_cluster(launch_, workgroup)).counts;
}

void ClusterBarriers::signal(Dim3 workgroup) {
  const std::scoped_lock lock(mutex_);
  Barrier& barrier = barrier_at(place_in_cluster(launch_, workgroup));
  ++barrier.counts.signals;
  barrier.complete_if_full();
}

bool ClusterBarriers::pass(const WaveId& wave) {
  const ClusterPlace place = place_in_cluster(launch_, wave.workgroup);
  const std::scoped_lock lock(mutex_);
  u32& may_pass = barrier_at(place).may_pass.at(place.rank);
  const bool passes = (may_pass >> wave.wave & 1) != 0;
  may_pass &= ~(1U << wave.wave);
  return passes;
}

void ClusterBarriers::workgroup_ended(Dim3 workgroup) {
  const ClusterPlace place = place_in_cluster(launch_, workgroup);
  const std::scoped_lock lock(mutex_);
  Barrier& barrier = barrier_at(place);
  if (--barrier.counts.members == 0)
    barriers_.erase(place.number);
  else
    barrier.complete_if_full();
}

}  // namespace wavecheck::wave
