// RDNA 3.5, the revision of RDNA 3 in gfx1150 and gfx1151. It adds scalar floats, which LLVM's
// disassembler knows of, so it counts as the same generation.
#pragma once

#include "model/target/generations/rdna.hpp"

namespace wavecheck::generations {

constexpr IsaFeatures kRdna35Isa = [] {
  IsaFeatures isa = kRdna3Isa;
  isa.matrix_cores.summation_doubt = "the captured values are gfx1100's";
  isa.hazards.transcendental_use = false;
  return isa;
}();

constexpr MemoryModel kRdna35Memory = kRdna3Memory;

}  // namespace wavecheck::generations
