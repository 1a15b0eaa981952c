// gfx1250's arithmetic on bf16. Whatever MODE says, it rounds to nearest and keeps denormals.
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/instructions/mixed_precision.hpp"

namespace wavecheck::wave {
namespace {

WAVECHECK_INLINE double wide(Bfloat x) { return float{x}; }
WAVECHECK_INLINE Bfloat rounded_once(double x) { return nearest_bfloat(narrow_to_odd(x)); }

// A product is exact in a double. What its sum loses is kept in the last bit, as a tie needs it.
WAVECHECK_INLINE Bfloat fused_once(Bfloat a, Bfloat b, Bfloat c) {
  const double product = multiply(wide(a), wide(b));
  const double sum = add(product, wide(c));
  const double share = sum - wide(c);
  const double lost = (product - share) + (wide(c) - (sum - share));
  if (!(lost < 0 || lost > 0)) return rounded_once(sum);
  return rounded_once(from_bits<double>((to_bits(sum) - ((lost < 0) != (sum < 0) ? 1 : 0)) | 1));
}

}  // namespace

void add_vector_bfloat(InstructionSet& set) {
  const Lanewise lanewise(set);
  lanewise("v_pk_add_bf16", [](Bfloat a, Bfloat b) { return nearest_bfloat(add<float>(a, b)); });
  lanewise("v_pk_mul_bf16",
           [](Bfloat a, Bfloat b) { return rounded_once(multiply(wide(a), wide(b))); });
  lanewise("v_pk_fma_bf16", [](Bfloat a, Bfloat b, Bfloat c) { return fused_once(a, b, c); });
  lanewise("v_pk_min_num_bf16",
           [](Bfloat a, Bfloat b) { return nearest_bfloat(minimum_number<float>(a, b)); });
  lanewise("v_pk_max_num_bf16",
           [](Bfloat a, Bfloat b) { return nearest_bfloat(maximum_number<float>(a, b)); });
  add_mixed_fma(
      set, "v_fma_mix_f32_bf16", "bf16", vector_op([](Bfloat a) -> float { return a; }),
      vector_op([](float a, float b, float c) { return nearest_bfloat(fused(a, b, c)); }));
}

}  // namespace wavecheck::wave
