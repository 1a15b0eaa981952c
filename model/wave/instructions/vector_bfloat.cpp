// gfx1250's arithmetic on bf16. Whatever MODE says it keeps denormals, and packed math rounds to
// nearest.
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/instructions/mixed_precision.hpp"

namespace wavecheck::wave {
namespace {

WAVECHECK_INLINE Bfloat packed_result(float x, Constants setting, bool finite) {
  return kept_finite(nearest_bfloat(x), finite && Setting(setting).mode.saturates_small_floats());
}

// `odd` was rounded to odd, so it is finite if the true result is.
WAVECHECK_INLINE Bfloat packed_result(float odd, Constants setting) {
  return packed_result(odd, setting, !is_infinite(odd));
}

WAVECHECK_INLINE Bfloat mixed_result(float odd, Constants setting) {
  using enum Mode::Rounding;
  const Mode::Rounding rounding = Setting(setting).mode.rounding(16);
  if (rounding == nearest_even || is_nan(odd)) return nearest_bfloat(odd);
  const bool outward = rounding == (is_negative(odd) ? down : up);
  return {static_cast<u16>((to_bits(odd) + (outward ? 0xffff : 0)) >> 16)};
}

}  // namespace

void add_vector_bfloat(InstructionSet& set) {
  const Lanewise lanewise(set);
  lanewise(
      "v_pk_add_bf16",
      [](Bfloat a, Bfloat b, Constants k) {
        return packed_result(add<float>(a, b), k, !std::isinf(float{a}) && !std::isinf(float{b}));
      },
      kSeesSetting);
  lanewise(
      "v_pk_mul_bf16",
      [](Bfloat a, Bfloat b, Constants k) {
        return packed_result(narrow_to_odd(multiply<double>(float{a}, float{b})), k);
      },
      kSeesSetting);
  lanewise(
      "v_pk_fma_bf16",
      [](Bfloat a, Bfloat b, Bfloat c, Constants k) {
        return packed_result(fused_to_odd(a, b, c), k);
      },
      kSeesSetting);
  lanewise("v_pk_min_num_bf16",
           [](Bfloat a, Bfloat b) { return nearest_bfloat(minimum_number<float>(a, b)); });
  lanewise("v_pk_max_num_bf16",
           [](Bfloat a, Bfloat b) { return nearest_bfloat(maximum_number<float>(a, b)); });
  add_mixed_fma(set, "v_fma_mix_f32_bf16", "bf16", vector_op([](Bfloat a) -> float { return a; }),
                vector_op([](float a, float b, float c,
                             Constants k) { return mixed_result(fused_to_odd(a, b, c), k); },
                          kSeesSetting));
}

}  // namespace wavecheck::wave
