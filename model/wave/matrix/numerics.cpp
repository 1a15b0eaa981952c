#include "model/wave/matrix/numerics.hpp"

#include <bit>
#include <string>

namespace wavecheck::wave::matrix {
namespace {

using layout::MatrixInstruction;

bool is_fma_chain(const MatrixInstruction& op) {
  return op.a == number::kFp32 || op.a == number::kFp64;
}

// Why the bits may not be the card's; empty if captured values say that they are.
std::string_view doubt(const MatrixInstruction& op, const MatrixModifiers& modifiers) {
  if (op.d.is_integer()) return "";
  if (op.generation == Generation::rdna3 || op.generation == Generation::rdna4) return "";
  if (op.generation == Generation::gfx1250) return "gfx1250's rounding is not published";
  if (op.generation == Generation::cdna4) return "gfx950's rounding is not published";
  if (op.generation == Generation::cdna2 || is_fma_chain(op))
    return "a published model that no captured value confirms";
  if (modifiers.cbsz != 0 || modifiers.blgp != 0) return "no captured value has cbsz or blgp set";
  return "";
}

// gfx1100 saturates after each 16 bits of a row, and gfx1201 after each half of it.
const Arithmetic& saturating_sum_of(const MatrixInstruction& op) {
  if (op.generation == Generation::gfx1250) return kSaturatingSums.back();
  const int step = op.generation == Generation::rdna3 ? 16 / op.a.bits : op.k / 2;
  return kSaturatingSums.at(static_cast<std::size_t>(std::countr_zero(static_cast<u32>(step)) - 1));
}

}  // namespace

const Arithmetic& arithmetic_of(const MatrixInstruction& op, const MatrixModifiers& modifiers) {
  if (op.d.is_integer()) return modifiers.clamp ? saturating_sum_of(op) : kWrappingSum;
  if (is_fma_chain(op)) return op.a == number::kFp32 ? kFmaChainF32 : kFmaChainF64;
  const auto narrowing = static_cast<std::size_t>(narrowing_to(op.d));
  if (op.generation == Generation::rdna3) return kComplementSums[narrowing];
  if (op.generation == Generation::rdna4)
    return op.a.bits == 8 ? kFlooredSum8 : kFlooredSums4[narrowing];
  if (op.generation == Generation::gfx1250) return kWideSum;
  if (op.generation == Generation::cdna2)
    return op.mnemonic.ends_with("bf16") ? kFlushingSum2 : kFlushingSum4;
  if (op.selects_formats) return kWideSum;
  if (op.a.bits == 8) return kAlignedSumEvenOdd16;
  return op.a == number::kXf32 || op.k == 4 ? kAlignedSum4 : kAlignedSum8;
}

Fidelity matrix_fidelity(const MatrixInstruction& instruction, const MatrixModifiers& modifiers) {
  if (modifiers.clamp && instruction.generation == Generation::gfx1250)
    return {Fidelity::Level::approximate,
            "exact unless a partial sum overflows; when gfx1250 saturates is not published"};
  const std::string_view reason = doubt(instruction, modifiers);
  if (reason.empty()) return {};
  return {Fidelity::Level::approximate,
          "within " + std::to_string(instruction.k + 1) + " * 2^-" +
              std::to_string(instruction.d.mantissa_bits) +
              " * (|c| + sum |a*b|) of the exact sum, subnormals aside; " + std::string(reason)};
}

}  // namespace wavecheck::wave::matrix
