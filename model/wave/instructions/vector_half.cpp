// 16-bit float arithmetic: plain, packed, and mixed with 32-bit.
#include "model/wave/instructions/vector_float.hpp"

namespace wavecheck::wave {
namespace {

// op_sel_hi says which sources are halves, and op_sel which half of the register.
void lower_mixed_fma(Lowering& lowering, std::optional<Field> half_result) {
  static const VectorOp widen = vector_op([](Half a) -> float { return a; });
  static const VectorOp fma = vector_op([](float a, float b, float c) { return fused(a, b, c); });
  static const VectorOp fma_to_half =
      vector_op([](float a, float b, float c) -> Half { return fused(a, b, c); });
  if (lowering.mode().indexes_registers()) not_modelled("mixed precision on indexed registers");
  const u32 halves = lowering.bit_list("op_sel_hi");
  Sources sources{};
  for (u32 i = 0; i < 3; ++i) {
    const bool half = (halves >> i & 1) != 0;
    sources[i] = vector_source(lowering, lowering.operand(i + 1), i, half ? Type::f16 : Type::f32);
    if (half) sources[i] = compute(lowering, widen.function, {sources[i]});
  }
  lowering.accept({"op_sel"});
  const Row dst = lowering.write_rows(lowering.operand(0), 1);
  const Row result = half_result ? lowering.temporary_rows() : dst;
  compute_under_mode(lowering, result, half_result ? fma_to_half : fma, sources);
  if (half_result)
    insert(lowering, dst, result, *half_result, lowering.read_rows(lowering.operand(0), 1));
}

}  // namespace

void add_vector_half(InstructionSet& set) {
  const Lanewise lanewise(set);
  add_float_arithmetic<Half>(lanewise, "f16");
  add_narrow_float_arithmetic<Half>(lanewise, "f16");

  const auto fma = [](Half a, Half b, Half c) { return fused(a, b, c); };
  lanewise("v_fma_legacy_f16", fma);
  lanewise("v_pk_fmac_f16", fma, {.accumulates = true});
  const auto mad = [](Half a, Half b, Half c) { return unfused(a, b, c); };
  lanewise("v_mad_f16", mad, kKeepsHalf);
  lanewise("v_mac_f16", mad, {.accumulates = true});
  lanewise("v_mad_legacy_f16 v_madak_f16 v_madmk_f16", mad);
  lanewise("v_ldexp_f16", [](Half a, i16 n) -> Half {
    return static_cast<float>(scaled(a, median<i32>(n, -64, 64)));
  });
  lanewise("v_frexp_exp_i16_f16", [](Half a) { return static_cast<i16>(frexp_exponent(a)); });
  lanewise("v_pack_b32_f16", [](Half a, Half b) { return joined(a.bits, b.bits); }, bitwise());

  set.add("v_fma_mix_f32", [](Lowering& lowering) { lower_mixed_fma(lowering, std::nullopt); });
  set.add("v_fma_mixlo_f16", [](Lowering& lowering) { lower_mixed_fma(lowering, kLowHalf); });
  set.add("v_fma_mixhi_f16", [](Lowering& lowering) { lower_mixed_fma(lowering, kHighHalf); });
}

}  // namespace wavecheck::wave
