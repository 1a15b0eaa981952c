// What a target can launch, and how much of it at once.
#pragma once

#include "model/runtime/kernel.hpp"
#include "model/target/target.hpp"

namespace wavecheck::runtime {

// The most scratch that one lane can have.
u32 largest_scratch(const Target& target);

// Workgroups for each compute unit; 0 if they cannot run.
u32 occupancy_of(const Target& target, const Kernel& kernel, u32 workgroup_size,
                 u64 dynamic_lds_bytes);

struct CheckedShape {
  Dim3 work_items;
  Dim3 workgroup;
  u32 lds_bytes = 0;
  u32 scratch_bytes = 0;
  bool cooperative = false;
};

// Throws Refused, with the cause, for a launch that a card would refuse.
CheckedShape check_shape(const Target& target, const Kernel& kernel, const LaunchShape& shape,
                         u32 stack_limit);

}  // namespace wavecheck::runtime
