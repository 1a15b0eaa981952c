#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace wavecheck::isa {

// What the 64-byte descriptor of the AMDHSA ABI asks of a launch.
struct KernelDescriptor {
  static constexpr std::size_t kSize = 64;
  static KernelDescriptor parse(std::span<const std::byte, kSize> bytes);

  std::uint32_t lds_bytes = 0;
  std::uint32_t scratch_bytes = 0;  // for each lane
  std::uint32_t kernarg_bytes = 0;
  std::int64_t entry_offset = 0;  // from the descriptor's own address
  std::uint32_t mode = 0;         // the MODE register at launch
  bool wave32 = false;
  bool dynamic_stack = false;

  // User SGPRs, in the order in which they are filled from s0.
  bool private_segment_buffer = false;
  bool dispatch_pointer = false;
  bool queue_pointer = false;
  bool kernarg_pointer = false;
  bool dispatch_id = false;
  bool flat_scratch_init = false;
  bool private_segment_size = false;
  std::uint32_t preload_dwords = 0;  // kernel arguments that arrive in SGPRs
  std::uint32_t preload_offset = 0;  // in dwords
  std::uint32_t user_sgprs = 0;

  // System SGPRs, which follow the user ones.
  bool workgroup_id_x = false;
  bool workgroup_id_y = false;
  bool workgroup_id_z = false;
  bool workgroup_info = false;
  bool private_segment = false;

  bool workgroup_processor_mode = false;   // RDNA: a workgroup may span two compute units
  bool splits_workgroups = false;          // tgsplit, if MemoryModel::can_split_workgroups
  std::uint8_t vgpr_blocks = 1;            // of 8 or 16 registers
  std::uint32_t work_item_dimensions = 1;  // how many of the ids x, y and z a wave is given

  [[nodiscard]] std::uint32_t wave_size() const { return wave32 ? 32 : 64; }
};

}  // namespace wavecheck::isa
