// 16-bit float arithmetic: plain, packed, and mixed with 32-bit.
#include "model/wave/instructions/mixed_precision.hpp"
#include "model/wave/instructions/vector_float.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {

void add_vector_half(InstructionSet& set) {
  const Lanewise lanewise(set);
  add_float_arithmetic<Half>(lanewise, "f16");
  add_narrow_float_arithmetic<Half>(lanewise, "f16");

  const auto fma = [](Half a, Half b, Half c) { return fused(a, b, c); };
  lanewise("v_fma_legacy_f16 v_fmaak_f16 v_fmamk_f16", fma);
  lanewise("v_fmac_f16 v_pk_fmac_f16", fma, {.accumulates = true});
  const auto mad = [](Half a, Half b, Half c) { return unfused(a, b, c); };
  lanewise("v_mad_f16 v_madak_f16 v_madmk_f16", mad, kKeepsHalf);
  lanewise("v_mac_f16", mad, {.accumulates = true, .keeps_half = true});
  lanewise("v_mad_legacy_f16", mad);
  lanewise("v_ldexp_f16", [](Half a, i16 n) -> Half {
    return static_cast<float>(scaled(a, median<i32>(n, -64, 64)));
  });
  lanewise(
      "v_frexp_exp_i16_f16", [](Half a) { return static_cast<i16>(frexp_exponent(a)); }, kInRange);
  lanewise("v_pack_b32_f16", fused_as<Op::pack_halves>([](Half a, Half b) {
             return joined(quieted(a).bits, quieted(b).bits);
           }),
           passing(Spread::Rule::halves));

  add_mixed_fma(set, "v_fma_mix_f32", "f16",
                vector_op(fused_as<Op::float_from_half>([](Half a) -> float { return a; })),
                vector_op([](float a, float b, float c) -> Half { return fused_to_odd(a, b, c); }));
}

}  // namespace wavecheck::wave
