// The arguments that the runtime appends to those in a kernel's source.
#pragma once

#include <vector>

#include "model/isa/kernel_info.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::runtime {

enum class Hidden {
  block_count_x,
  block_count_y,
  block_count_z,
  group_size_x,
  group_size_y,
  group_size_z,
  remainder_x,
  remainder_y,
  remainder_z,
  grid_dims,
  dynamic_lds_size,
  shared_base,
  private_base,
  queue_ptr,
  hostcall_buffer,
  printf_buffer,
  heap,
  grid_state,
};

struct HiddenSlot {
  Hidden value;
  u32 offset;
  u32 size;  // at most 8
};

// Leaves out those that are always zero. Throws Unsupported for a kind that it does not know.
std::vector<HiddenSlot> hidden_slots_of(const isa::KernelInfo& kernel);

}  // namespace wavecheck::runtime
