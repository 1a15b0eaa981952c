// The barriers of a launch's clusters. Each counts workgroups: one wave of each signals it, and any
// of their waves may wait for it.
#pragma once

#include <array>
#include <mutex>
#include <unordered_map>

#include "model/wave/interface/cluster.hpp"
#include "model/wave/state/barriers.hpp"

namespace wavecheck::wave {

class ClusterBarriers {
 public:
  explicit ClusterBarriers(const PreparedLaunch& launch) : launch_(launch) {}

  Barriers::Counts counts(Dim3 workgroup);
  void signal(Dim3 workgroup);
  // Says whether the barrier has completed since this wave last passed it.
  bool pass(const WaveId& wave);
  // The others no longer wait for it.
  void workgroup_ended(Dim3 workgroup);

 private:
  struct Barrier {
    Barriers::Counts counts;
    std::array<u32, kLargestCluster> may_pass{};  // a bit for each wave of each workgroup

    void complete_if_full();
  };

  Barrier& barrier_at(const ClusterPlace& place);

  const PreparedLaunch& launch_;
  std::mutex mutex_;
  std::unordered_map<u64, Barrier> barriers_;  // of the clusters that are under way
};

}  // namespace wavecheck::wave
