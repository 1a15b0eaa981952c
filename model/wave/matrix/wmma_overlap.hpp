// How long a WMMA of gfx1250 runs beside the vector instructions that follow it.
#pragma once

#include "model/layout/matrix/matrix.hpp"
#include "model/wave/matrix/matrix_unit.hpp"

namespace wavecheck::wave {

// As in Effects. The numbers are those of the CDNA 5 manual. LLVM pads some forms more.
inline u8 wmma_overlap(const Target& target, std::string_view mnemonic,
                       const MatrixModifiers& modifiers) {
  constexpr u32 kFp4 = 4;  // among the formats that modifiers select
  if (!target.hazards.in_coexecution) return 0;
  const layout::MatrixInstruction& product = *layout::find_matrix_instruction(target, mnemonic);
  if (product.a == number::kFp32) return 0;
  if (product.d == number::kInt32) return product.sparse ? 4 : 8;
  if (product.sparse) return 2;
  const bool is_short =
      product.selects_formats ? modifiers.cbsz == kFp4 && modifiers.blgp == kFp4 : product.k == 64;
  return product.a.bits == 16 ? 4 : is_short ? 1 : 3;
}

}  // namespace wavecheck::wave
