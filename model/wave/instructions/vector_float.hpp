// The arithmetic that halves, floats and doubles have in common.
#pragma once

#include <string>

#include "model/wave/alu/lanewise.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {

// A half's sum and product are computed in a float, which is wide enough to round only once.
template <class T>
using Working = std::conditional_t<std::is_same_v<T, Half>, float, T>;

constexpr VectorTraits kToWhole{.spread = passing(), .own_rounding = true};

// The exponent of x as a mantissa in [0.5, 1); 0 for zero, infinity and NaN.
template <class T>
WAVECHECK_INLINE i32 frexp_exponent(T x) {
  using Layout = FloatBits<T>;
  if (is_zero(x) || exponent_field(x) == Layout::kTopExponent) return 0;
  const auto lead = static_cast<i32>(std::bit_width(magnitude_bits(x))) - Layout::kMantissa;
  return (exponent_field(x) == 0 ? lead : exponent_field(x)) - Layout::kBias + 1;
}

template <class T>
WAVECHECK_INLINE T frexp_mantissa(T x) {
  using Layout = FloatBits<T>;
  if (is_zero(x) || exponent_field(x) == Layout::kTopExponent) return quieted(x);
  const auto shift =
      greater(0, Layout::kMantissa + 1 - static_cast<i32>(std::bit_width(magnitude_bits(x))));
  const auto fraction_bits = static_cast<Bits<T>>(to_bits(x) << shift & (Layout::kLeastNormal - 1));
  return with_sign<T>(static_cast<Bits<T>>(fraction_bits | to_bits(T{0.5F})), is_negative(x));
}

template <class T>
constexpr auto kFma = fused_as<if_float<T>(Op::fma)>([](T a, T b, T c) { return fused(a, b, c); });

template <class T>
void add_float_arithmetic(const Lanewise& lanewise, const std::string& type) {
  using W = Working<T>;
  const auto both = [&](const std::string& name) {
    return "v_" + name + type + " v_pk_" + name + type;
  };
  lanewise(both("add_"),
           fused_as<if_float<T>(Op::add_float)>([](T a, T b) -> T { return add<W>(a, b); }));
  lanewise(both("mul_"), fused_as<if_float<T>(Op::multiply_float)>(
                             [](T a, T b) -> T { return multiply<W>(a, b); }));
  constexpr bool kDouble = std::is_same_v<T, double>;
  lanewise(both("fma_"), kFma<T>,
           {.keeps_half = true, .kind = kDouble ? VectorKind::double_fma : VectorKind::plain});

  // The host's own rounding functions differ in whether they quieten a NaN.
  lanewise("v_trunc_" + type, [](T a) -> T { return quieted(std::trunc(W{a})); }, kToWhole);
  lanewise("v_floor_" + type, [](T a) -> T { return quieted(std::floor(W{a})); }, kToWhole);
  lanewise("v_ceil_" + type, [](T a) -> T { return quieted(std::ceil(W{a})); }, kToWhole);
  lanewise("v_rndne_" + type, fused_as<if_float<T>(Op::round_to_even)>([](T a) -> T {
             return quieted(std::nearbyint(W{a}));
           }),
           kToWhole);
  lanewise("v_fract_" + type,
           [](T a) -> T { return fraction<W>(a, from_bits<T>(to_bits(T{1.0F}) - 1)); });
  lanewise("v_frexp_mant_" + type, [](T a) { return frexp_mantissa(a); }, passing());
}

// What doubles lack. A subtraction flips the sign even of a NaN.
template <class T>
void add_narrow_float_arithmetic(const Lanewise& lanewise, const std::string& type) {
  lanewise("v_sub_" + type, fused_as<if_float<T>(Op::subtract_float)>(
                                [](T a, T b) -> T { return add<float>(a, negated(b)); }));
  lanewise("v_subrev_" + type, [](T a, T b) -> T { return add<float>(b, negated(a)); });
}

// Rounds twice, and never keeps a denormal.
template <class T>
WAVECHECK_INLINE T unfused(T a, T b, T c) {
  const T product = multiply<float>(flushed(a), flushed(b));
  return flushed<T>(add<float>(flushed(product), flushed(c)));
}

}  // namespace wavecheck::wave
