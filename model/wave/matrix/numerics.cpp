#include "model/wave/matrix/numerics.hpp"

#include <string>

#include "model/target/unsupported.hpp"

namespace wavecheck::wave::matrix {
namespace {

using layout::MatrixInstruction;

bool is_fma_chain(const MatrixInstruction& op) {
  return op.a == number::kFp32 || op.a == number::kFp64;
}

// Why the bits may not be the card's; empty if captured values say that they are.
std::string_view doubt(const MatrixInstruction& op, const MatrixModifiers& modifiers) {
  if (op.d.is_integer()) return "";
  if (op.generation == Generation::cdna4) return "gfx950's rounding is not published";
  if (op.generation == Generation::cdna2 || is_fma_chain(op))
    return "a published model that no captured value confirms";
  if (modifiers.cbsz != 0 || modifiers.blgp != 0) return "no captured value has cbsz or blgp set";
  return "";
}

}  // namespace

const Arithmetic& arithmetic_of(const MatrixInstruction& op) {
  if (!op.mnemonic.starts_with("v_mfma"))
    throw Unsupported(op.mnemonic + ": the arithmetic of WMMA is not modelled");
  if (op.d.is_integer()) return kWrappingSum;
  if (is_fma_chain(op)) return op.a == number::kFp32 ? kFmaChainF32 : kFmaChainF64;
  if (op.generation == Generation::cdna2)
    return op.mnemonic.ends_with("bf16") ? kFlushingSum2 : kFlushingSum4;
  if (op.selects_formats) return kWideSum;
  if (op.a.bits == 8) return kAlignedSumEvenOdd16;
  return op.a == number::kXf32 || op.k == 4 ? kAlignedSum4 : kAlignedSum8;
}

Fidelity matrix_fidelity(const MatrixInstruction& instruction, const MatrixModifiers& modifiers) {
  const std::string_view reason = doubt(instruction, modifiers);
  if (reason.empty()) return {};
  return {Fidelity::Level::approximate,
          "within " + std::to_string(instruction.k + 1) + " * 2^-" +
              std::to_string(instruction.d.mantissa_bits) +
              " * (|c| + sum |a*b|) of the exact sum, subnormals aside; " + std::string(reason)};
}

}  // namespace wavecheck::wave::matrix
