// gfx1250's clusters: workgroups that run at the same time, share a barrier and can share loads.
#pragma once

#include "model/wave/interface/launch.hpp"

namespace wavecheck::wave {

constexpr u32 kLargestCluster = 16;
// How many a shader engine runs at once.
constexpr u32 kClustersPerEngine = 15;

// A cluster of one workgroup is no cluster.
inline bool has_clusters(const PreparedLaunch& launch) { return launch.cluster_size.volume() > 1; }

constexpr Dim3 divided(Dim3 a, Dim3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }

// These two count with x fastest.
constexpr u64 flat_index(Dim3 id, Dim3 size) { return (u64{id.z} * size.y + id.y) * size.x + id.x; }
constexpr Dim3 id_at(u64 index, Dim3 size) {
  const u64 row = index / size.x;
  return {static_cast<u32>(index % size.x), static_cast<u32>(row % size.y),
          static_cast<u32>(row / size.y)};
}

struct ClusterPlace {
  Dim3 cluster;  // in the grid of clusters
  u64 number;    // its flat index
  Dim3 within;   // of the workgroup in its cluster
  u32 rank;      // its flat index
};

inline ClusterPlace place_in_cluster(const PreparedLaunch& launch, Dim3 workgroup) {
  const Dim3 size = launch.cluster_size;
  const Dim3 clusters = divided(workgroups_of(launch), size);
  const Dim3 cluster = divided(workgroup, size);
  const Dim3 within{workgroup.x % size.x, workgroup.y % size.y, workgroup.z % size.z};
  return {cluster, flat_index(cluster, clusters), within,
          static_cast<u32>(flat_index(within, size))};
}

// A mask has a bit for each rank, and 0 asks for no multicast. AMD does not say what a workgroup
// gets that leaves itself out.
inline bool multicast_serves(const PreparedLaunch& launch, Dim3 workgroup, u64 mask) {
  return mask == 0 || (mask >> place_in_cluster(launch, workgroup).rank & 1) != 0;
}
constexpr const char* kMulticastWithoutSelf =
    "the mask of a multicast leaves out the workgroup that asks for it";

}  // namespace wavecheck::wave
