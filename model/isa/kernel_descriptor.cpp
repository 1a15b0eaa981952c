#include "model/isa/kernel_descriptor.hpp"

#include <llvm/Support/AMDHSAKernelDescriptor.h>

#include <bit>
#include <cstring>

namespace wavecheck::isa {
namespace {

std::uint32_t field(std::uint32_t word, std::int32_t mask) {
  const auto bits = static_cast<std::uint32_t>(mask);
  return (word & bits) >> std::countr_zero(bits);
}

bool flag(std::uint32_t word, std::int32_t mask) { return field(word, mask) != 0; }

}  // namespace

KernelDescriptor KernelDescriptor::parse(std::span<const std::byte, kSize> bytes) {
  using namespace llvm::amdhsa;
  kernel_descriptor_t raw{};
  std::memcpy(&raw, bytes.data(), kSize);
  const std::uint32_t rsrc1 = raw.compute_pgm_rsrc1;
  const std::uint32_t rsrc2 = raw.compute_pgm_rsrc2;
  const std::uint32_t properties = raw.kernel_code_properties;

  return {
      .lds_bytes = raw.group_segment_fixed_size,
      .scratch_bytes = raw.private_segment_fixed_size,
      .kernarg_bytes = raw.kernarg_size,
      .entry_offset = raw.kernel_code_entry_byte_offset,
      .mode = field(rsrc1, COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32) |
              field(rsrc1, COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_16_64) << 2 |
              field(rsrc1, COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_32) << 4 |
              field(rsrc1, COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_16_64) << 6 |
              field(rsrc1, COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_DX10_CLAMP) << 8 |
              field(rsrc1, COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_IEEE_MODE) << 9 |
              field(rsrc1, COMPUTE_PGM_RSRC1_GFX9_PLUS_FP16_OVFL) << 23,
      .wave32 = flag(properties, KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32),
      .dynamic_stack = flag(properties, KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK),

      .private_segment_buffer =
          flag(properties, KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER),
      .dispatch_pointer = flag(properties, KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR),
      .queue_pointer = flag(properties, KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR),
      .kernarg_pointer = flag(properties, KERNEL_CODE_PROPERTY_ENABLE_SGPR_KERNARG_SEGMENT_PTR),
      .dispatch_id = flag(properties, KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID),
      .flat_scratch_init = flag(properties, KERNEL_CODE_PROPERTY_ENABLE_SGPR_FLAT_SCRATCH_INIT),
      .private_segment_size =
          flag(properties, KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_SIZE),
      .preload_dwords = field(raw.kernarg_preload, KERNARG_PRELOAD_SPEC_LENGTH),
      .preload_offset = field(raw.kernarg_preload, KERNARG_PRELOAD_SPEC_OFFSET),
      // The sixth bit is gfx1250's; compilers leave it clear for the other targets.
      .user_sgprs = field(rsrc2, COMPUTE_PGM_RSRC2_GFX125_USER_SGPR_COUNT),

      .workgroup_id_x = flag(rsrc2, COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X),
      .workgroup_id_y = flag(rsrc2, COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Y),
      .workgroup_id_z = flag(rsrc2, COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Z),
      .workgroup_info = flag(rsrc2, COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_INFO),
      .private_segment = flag(rsrc2, COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT),

      .workgroup_processor_mode = flag(rsrc1, COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE),
      .splits_workgroups = flag(raw.compute_pgm_rsrc3, COMPUTE_PGM_RSRC3_GFX90A_TG_SPLIT),
      .vgpr_blocks = static_cast<std::uint8_t>(
          field(rsrc1, COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT) + 1),
      .work_item_dimensions = field(rsrc2, COMPUTE_PGM_RSRC2_ENABLE_VGPR_WORKITEM_ID) + 1,
  };
}

}  // namespace wavecheck::isa
