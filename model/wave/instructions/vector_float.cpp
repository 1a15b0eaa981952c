// 32- and 64-bit float arithmetic.
#include "model/wave/instructions/vector_float.hpp"

#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

// Zero times anything is zero.
WAVECHECK_INLINE float legacy_product(float a, float b) {
  return a == 0 || b == 0 ? 0 : multiply(a, b);
}

// The face of a cube map that a direction points at, and the coordinates on it. A denormal counts
// as zero in choosing the face.
struct CubeFace {
  float id, s, t, major;
};

WAVECHECK_INLINE CubeFace cube_face(float x, float y, float z) {
  const float fx = flushed(x), fy = flushed(y), fz = flushed(z);
  if (std::abs(fz) >= std::abs(fx) && std::abs(fz) >= std::abs(fy))
    return {fz < 0 ? 5.0F : 4.0F, fz < 0 ? -x : x, -y, fz};
  if (std::abs(fy) >= std::abs(fx)) return {fy < 0 ? 3.0F : 2.0F, x, fy < 0 ? -z : z, fy};
  return {fx < 0 ? 1.0F : 0.0F, fx < 0 ? z : -z, -y, fx};
}

}  // namespace

void add_vector_float(InstructionSet& set) {
  const Lanewise lanewise(set);
  add_float_arithmetic<float>(lanewise, "f32");
  add_narrow_float_arithmetic<float>(lanewise, "f32");
  add_float_arithmetic<double>(lanewise, "f64");

  lanewise("v_fmac_f32", kFma<float>, {.accumulates = true});
  lanewise("v_fmaak_f32 v_fmamk_f32", kFma<float>);

  lanewise("v_fmac_f64", kFma<double>, {.accumulates = true, .kind = VectorKind::double_fma});
  lanewise("v_fmaak_f64 v_fmamk_f64", kFma<double>, {.kind = VectorKind::double_fma});
  const auto mad = [](float a, float b, float c) { return unfused(a, b, c); };
  lanewise("v_mac_f32", mad, {.accumulates = true});
  lanewise("v_mad_f32 v_madak_f32 v_madmk_f32", mad);
  lanewise("v_mul_legacy_f32 v_mul_dx9_zero_f32",
           [](float a, float b) { return legacy_product(a, b); });
  const auto legacy_fma = [](float a, float b, float c) {
    const bool vanishes = exponent_field(a) == 0 || exponent_field(b) == 0;
    return flushed(fused(vanishes ? 0 : a, vanishes ? 0 : b, flushed(c)));
  };
  lanewise("v_fma_legacy_f32 v_fma_dx9_zero_f32", legacy_fma);
  lanewise("v_fmac_legacy_f32 v_fmac_dx9_zero_f32", legacy_fma, {.accumulates = true});
  lanewise("v_mullit_f32", [](float a, float b, float c) {
    constexpr float kLowest = std::numeric_limits<float>::lowest();
    return b > kLowest && c > 0 ? legacy_product(a, b) : kLowest;
  });
  lanewise("v_mad_legacy_f32", [](float a, float b, float c) {
    return flushed(add(flushed(legacy_product(flushed(a), flushed(b))), flushed(c)));
  });

  lanewise("v_ldexp_f32",
           fused_as<Op::ldexp>([](float a, i32 n) { return static_cast<float>(scaled(a, n)); }));
  lanewise("v_ldexp_f64", [](double a, i32 n) { return std::ldexp(a, n); });
  lanewise("v_frexp_exp_i32_f32", [](float a) { return frexp_exponent(a); }, kInRange);
  lanewise("v_frexp_exp_i32_f64", [](double a) { return frexp_exponent(a); }, kInRange);

  lanewise("v_cubeid_f32", [](float x, float y, float z) { return cube_face(x, y, z).id; });
  lanewise("v_cubesc_f32", [](float x, float y, float z) { return quieted(cube_face(x, y, z).s); });
  lanewise("v_cubetc_f32", [](float x, float y, float z) { return quieted(cube_face(x, y, z).t); });
  lanewise("v_cubema_f32",
           [](float x, float y, float z) { return 2 * cube_face(x, y, z).major + 0.0F; });
}

}  // namespace wavecheck::wave
