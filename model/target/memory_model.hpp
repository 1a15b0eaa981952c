// How a target counts memory operations, and what its caches let waves see of each other. The
// facts are those of "Memory Model" in LLVM's AMDGPUUsage.
//
// No field has a default: each generation in generations/ must state them all.
#pragma once

#include <cstdint>

namespace wavecheck {

// The counters that a wave waits on.
enum class WaitCounters {
  shared,        // vmcnt and lgkmcnt; a FLAT instruction completes in any order on both
  stores_apart,  // vscnt too: "vscnt"
  split,         // loadcnt, storecnt, dscnt and kmcnt
};

// How an instruction says with whom its access is coherent.
enum class CacheControl {
  bypass_bits,  // glc makes a load miss the near caches; all stores write through to L2
  scope_bits,   // sc0 and sc1
  scope_field,  // scope:SCOPE_DEV
};

struct MemoryModel {
  WaitCounters wait_counters;
  std::uint32_t lds_counter_limit;  // how far lgkmcnt, or dscnt, counts
  bool loads_write_in_order;        // to their registers: "vmem-write-vgpr-in-order"

  CacheControl cache_control;
  std::uint32_t cache_line_bytes;  // of the cache that is nearest to a wave
  bool several_l2_caches;          // so a store needs a scope, or a write-back, to reach all waves
  bool one_cache_per_workgroup;    // even for a workgroup that spans compute units
  bool compute_unit_keeps_order;   // among the global accesses of all its waves
  // That order holds for other workgroups too, so one wave's release covers what another wave of
  // its compute unit has not waited for.
  bool order_reaches_device;
  bool invalidates_one_level;  // an acquire takes an instruction for L1, and another for L0
  bool can_split_workgroups;   // over compute units, if the kernel's descriptor says "tgsplit"

  // An atomic float add in global memory keeps denormals:
  // "memory-atomic-fadd-f32-denormal-support".
  bool atomic_denormals;
};

}  // namespace wavecheck
