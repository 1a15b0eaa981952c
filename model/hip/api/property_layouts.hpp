// hipDeviceProp_t before and since HIP 6. Fields that are always 0 here are gathered into arrays.
#pragma once

#include "model/hip/abi.hpp"

namespace wavecheck::hip {

struct PropertiesR0000 {
  char name[256];
  size_t memory_bytes, lds_per_block;
  int registers_per_block, wave_size, threads_per_block, block_extent[3], grid_extent[3];
  int clock_khz, memory_clock_khz, memory_bus_bits;
  size_t constant_bytes;
  int major, minor, compute_units, l2_bytes, threads_per_unit, compute_mode, counter_khz;
  u32 features;
  int concurrent_kernels, pci_domain, pci_bus, pci_device;
  size_t lds_per_unit;
  int multi_gpu_board, can_map_host_memory, arch_number;
  char arch_name[256];
  int integrated, cooperative_launch, multi_device_launch, texture_extents[7];
  Address flush_registers[2];
  size_t max_pitch, texture_alignment, pitch_alignment;
  int timeout_ecc_tcc[3], multi_device_mismatches[4], large_bar, asic_revision;
  int managed_memory, direct_managed_access, concurrent_managed_access, pageable_access[2];
};
static_assert(sizeof(PropertiesR0000) == 792);

struct PropertiesR0600 {
  char name[256], uuid[16], luid[8];
  u32 luid_mask;
  size_t memory_bytes, lds_per_block;
  int registers_per_block, wave_size;
  size_t max_pitch;
  int threads_per_block, block_extent[3], grid_extent[3], clock_khz;
  size_t constant_bytes;
  int major, minor;
  size_t texture_alignment, pitch_alignment;
  int overlap, compute_units, timeout, integrated, can_map_host_memory, compute_mode;
  int texture_extents[26], surface_extents[14];
  size_t surface_alignment;
  int concurrent_kernels, ecc, pci_bus, pci_device, pci_domain, tcc, copy_engines;
  int unified_addressing, memory_clock_khz, memory_bus_bits, l2_bytes, persisting_l2_bytes;
  int threads_per_unit, stream_priorities, global_l1, local_l1;
  size_t lds_per_unit_as_cuda;
  int registers_per_unit, managed_memory, multi_gpu_board[2], host_atomics, double_ratio;
  int pageable_access, concurrent_managed_access, preemption, registered_keeps_address;
  int cooperative_launch, multi_device_launch;
  size_t lds_per_block_opt_in;
  int host_page_tables, direct_managed_access, blocks_per_unit, access_policy_window;
  size_t reserved_lds;
  int host_register, sparse_read_only_timeline[3], memory_pools, rdma_and_ipc[6];
  int cluster_launch, unified_function_pointers, reserved[95];
  char arch_name[256];
  size_t lds_per_unit;
  int counter_khz;
  u32 features;
  Address flush_registers[2];
  int multi_device_mismatches[4], large_bar, asic_revision;
};
static_assert(sizeof(PropertiesR0600) == 1472);

}  // namespace wavecheck::hip
