#include "model/wave/matrix/numerics.hpp"

#include <bit>
#include <stdexcept>
#include <string>

namespace wavecheck::wave::matrix {
namespace {

using layout::MatrixInstruction;
using Summation = MatrixCores::Summation;

bool is_fma_chain(const MatrixInstruction& op) {
  return op.a == number::kFp32 || op.a == number::kFp64;
}

// Why the bits may not be the card's; empty if captured values say that they are.
std::string_view doubt(const MatrixInstruction& op, const MatrixModifiers& modifiers) {
  if (op.d.is_integer()) return "";
  if (op.sparse) return op.cores.sparse_doubt;
  if (!op.cores.summation_doubt.empty()) return op.cores.summation_doubt;
  if (is_fma_chain(op)) return "a published model that no captured value confirms";
  if (modifiers.cbsz != 0 || modifiers.blgp != 0) return "no captured value has cbsz or blgp set";
  return "";
}

const Arithmetic& saturating_after(int products) {
  return kSaturatingSums.at(
      static_cast<std::size_t>(std::countr_zero(static_cast<u32>(products)) - 1));
}

const Arithmetic& integer_sum_of(const MatrixInstruction& op, bool saturates) {
  if (!saturates) return kWrappingSum;
  switch (op.cores.summation) {
    case Summation::complement: return saturating_after(16 / op.a.bits);
    case Summation::floored: return saturating_after(op.products() / 2);
    case Summation::wide: return kSaturatingSums.back();
    case Summation::none:
    case Summation::exact:
    case Summation::flushing:
    case Summation::aligned: break;
  }
  throw std::logic_error(op.mnemonic + " cannot saturate");
}

const Arithmetic& aligned_sum_of(const MatrixInstruction& op) {
  if (op.selects_formats) return kWideSum;
  if (op.a.bits == 8) return kAlignedSumEvenOdd16;
  return op.a == number::kXf32 || op.k == 4 ? kAlignedSum4 : kAlignedSum8;
}

}  // namespace

const Arithmetic& arithmetic_of(const MatrixInstruction& op, const MatrixModifiers& modifiers) {
  if (op.d.is_integer()) return integer_sum_of(op, modifiers.clamp);
  if (is_fma_chain(op)) return op.a == number::kFp32 ? kFmaChainF32 : kFmaChainF64;
  const auto narrowing = static_cast<std::size_t>(narrowing_to(op.d));
  switch (op.cores.summation) {
    case Summation::exact: return op.a == number::kBf16 ? kExactSum2 : kExactSum4;
    case Summation::flushing: return op.mnemonic.ends_with("bf16") ? kFlushingSum2 : kFlushingSum4;
    case Summation::aligned: return aligned_sum_of(op);
    case Summation::complement: return kComplementSums[narrowing];
    case Summation::floored: return op.a.bits == 8 ? kFlooredSum8 : kFlooredSums4[narrowing];
    case Summation::wide: return kWideSum;
    case Summation::none: break;
  }
  throw std::logic_error(op.mnemonic + " has no arithmetic");
}

Fidelity matrix_fidelity(const MatrixInstruction& instruction, const MatrixModifiers& modifiers) {
  // The order of k changes no dense product, but decides what the indices of a sparse one choose.
  const bool doubts_layout = instruction.sparse && !instruction.cores.fragments_doubt.empty();
  if (doubts_layout && instruction.d.is_integer())
    return {Fidelity::Level::approximate, std::string(instruction.cores.sparse_doubt)};
  if (modifiers.clamp && instruction.cores.summation == Summation::wide)
    return {Fidelity::Level::approximate,
            "exact unless a partial sum overflows; when gfx1250 saturates is not published"};
  const std::string_view reason = doubt(instruction, modifiers);
  if (reason.empty()) return {};
  return {Fidelity::Level::approximate,
          "within " + std::to_string(instruction.products() + 1) + " * 2^-" +
              std::to_string(instruction.d.mantissa_bits) +
              " * (|c| + sum |a*b|) of the exact sum, subnormals aside; " + std::string(reason)};
}

}  // namespace wavecheck::wave::matrix
