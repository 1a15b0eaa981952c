// What a target can launch, and how much of it at once.
#pragma once

#include "model/runtime/kernel.hpp"
#include "model/target/target.hpp"

namespace wavecheck::runtime {

// The most scratch that one lane can have.
u32 largest_scratch(const Target& target);

// HIP's multiprocessor is a compute unit, or on RDNA a pair of them: a workgroup processor.
u32 units_per_multiprocessor(const Target& target);
u32 multiprocessors(const Target& target);

// How many workgroups run at once; 0 if they cannot run.

// On the whole card.
u32 resident_workgroups(const Target& target, const Kernel& kernel, u32 workgroup_size,
                        u64 dynamic_lds_bytes);
// As ROCm counts them for a multiprocessor, or for a compute unit if the kernel keeps to one.
u32 occupancy_of(const Target& target, const Kernel& kernel, u32 workgroup_size,
                 u64 dynamic_lds_bytes);
// As ROCm counts them for the card, which limits a cooperative launch.
u32 filling_grid(const Target& target, const Kernel& kernel, u32 workgroup_size,
                 u64 dynamic_lds_bytes);

// The most workgroups that a cluster can have; 1 on a target without clusters.
u32 largest_cluster(const Target& target);
// What the launch asks for, or else the kernel. Throws Refused if the target has no such cluster.
Dim3 cluster_size_of(const Target& target, const Kernel& kernel, Dim3 asked);
// How many run at once, as ROCm counts them.
u32 resident_clusters(const Target& target, const Kernel& kernel, const LaunchShape& shape);

struct CheckedShape {
  Dim3 work_items;
  Dim3 workgroup;
  u32 lds_bytes = 0;
  u32 scratch_bytes = 0;
  bool cooperative = false;
  Dim3 cluster;
};

// Throws Refused, with the cause, for a launch that a card would refuse.
CheckedShape check_shape(const Target& target, const Kernel& kernel, const LaunchShape& shape,
                         u32 stack_limit);

}  // namespace wavecheck::runtime
