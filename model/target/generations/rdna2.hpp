// RDNA 2, the generation of gfx1030, as its differences from RDNA 3.
#pragma once

#include "model/target/generations/rdna.hpp"

namespace wavecheck::generations {

constexpr IsaFeatures kRdna2Isa = [] {
  IsaFeatures isa = kRdna3Isa;
  isa.generation = Generation::rdna2;
  isa.generic_processor = "gfx10-3-generic";
  isa.wave_scratch_bytes = 0x1fff * 1024;
  isa.hardware_registers.flat_scratch_low = 20;
  isa.hardware_registers.flat_scratch_high = 21;
  isa.architected_scratch = false;
  isa.packed_ids = false;
  isa.true16 = false;
  // These two were seen on gfx11 only. Without captures, gfx1030 follows its manual.
  isa.integer_modifiers = false;
  isa.extremes_keep_bits = false;
  isa.dpp_on_shifted_value = true;
  isa.packed_fmac_repeats_constants = false;
  isa.dot_rounding = DotRounding::once;
  isa.matrix_cores = {};
  isa.buffer_layout = BufferLayout::one_swizzle_bit;
  isa.loads_to_lds = true;
  isa.dlc_bypasses_l1 = true;
  isa.hazards = {};
  isa.hazards.atomic_before_denormal_mode = true;
  return isa;
}();

constexpr MemoryModel kRdna2Memory = [] {
  MemoryModel memory = kRdna3Memory;
  memory.atomic_denormals = false;
  return memory;
}();

}  // namespace wavecheck::generations
