// The helpers around the Newton steps of a correctly rounded division. v_div_scale moves the
// operands away from the ends of the range, v_div_fmas moves the quotient back, and v_div_fixup
// deals with zeros, infinities and NaNs.
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

template <class T>
struct Scaling;
template <>
struct Scaling<float> {
  using Wide = double;  // holds a product exactly
  using WideBits = u64;
  static constexpr int kShift = 64;
  static constexpr int kHugeQuotient = 96;
};
template <>
struct Scaling<double> {
  using Wide = __float128;
  using WideBits = __uint128_t;
  static constexpr int kShift = 128;
  static constexpr int kHugeQuotient = 768;
};

// `x` is the numerator or the denominator. The carry says that the two were scaled differently.
// Cards look only at exponent fields, where AMD's pseudocode asks whether a result is denormal.
template <class T>
WAVECHECK_INLINE Carried<T> scale(T x, T denominator, T numerator) {
  const T up = x * power_of_two<T>(Scaling<T>::kShift);
  const T down = x * power_of_two<T>(-Scaling<T>::kShift);
  const T same = quieted(x);
  const int quotient = exponent_field(numerator) - exponent_field(denominator);
  const bool huge = quotient >= Scaling<T>::kHugeQuotient;
  const bool tiny = quotient <= -Scaling<T>::kHugeQuotient;
  const bool is_denominator = to_bits(x) == to_bits(denominator);

  if (is_zero(numerator) || is_zero(denominator)) return {invalid<T>(), huge || tiny};
  if (huge) return {is_denominator ? up : same, true};
  if (exponent_field(denominator) == 0) return {up, false};
  if (exponent_field(denominator) >= FloatBits<T>::kTopExponent - 2)
    return {!tiny || is_denominator ? down : same, tiny};
  if (tiny) return {is_denominator ? same : up, true};
  return {exponent_field(numerator) <= FloatBits<T>::kMantissa + 1 ? up : same, false};
}

// (a * b + c) * 2^±shift in one rounding: the wide sum is first rounded to odd.
template <class T>
WAVECHECK_INLINE T rescaled_fma(T a, T b, T c) {
  using Wide = Scaling<T>::Wide;
  const Wide product = Wide{a} * b;
  const Wide sum = product + c;
  const Wide rounded_product = sum - c;
  const Wide lost = (product - rounded_product) + (c - (sum - rounded_product));
  auto bits = std::bit_cast<typename Scaling<T>::WideBits>(sum);
  if (lost < 0 || lost > 0) bits = (bits - ((lost < 0) != (sum < 0) ? 1 : 0)) | 1;
  const int shift =
      exponent_field(c) > FloatBits<T>::kBias ? Scaling<T>::kShift : -Scaling<T>::kShift;
  return static_cast<T>(std::bit_cast<Wide>(bits) * power_of_two<T>(shift));
}

template <class T>
WAVECHECK_INLINE T finish(T a, T b, T c, bool rescale) {
  const T plain = fused(a, b, c);
  return rescale && !is_nan(plain) ? rescaled_fma(a, b, c) : plain;
}

template <class T>
WAVECHECK_INLINE T fix_up(T quotient, T denominator, T numerator, Constants setting) {
  using Layout = FloatBits<T>;
  using enum Mode::Rounding;
  const bool negative = is_negative(denominator) != is_negative(numerator);
  const Mode::Rounding rounding = Setting(setting).mode.rounding(kWidth<T>);
  const bool outward = rounding == (negative ? down : up);
  if (is_nan(numerator)) return quieted(numerator);
  if (is_nan(denominator)) return quieted(denominator);
  const bool vanishes = is_zero(numerator) || is_infinite(denominator);
  const bool explodes = is_zero(denominator) || is_infinite(numerator);
  if (vanishes && explodes) return invalid<T>();
  if (explodes) return with_sign<T>(Layout::kInfinity, negative);
  const int exponent = exponent_field(numerator) - exponent_field(denominator);
  if (vanishes) return with_sign<T>(0, negative);
  if (sizeof(T) > 2 && exponent < -(Layout::kBias + Layout::kMantissa))
    return with_sign<T>(outward ? 1 : 0, negative);
  const bool stays_finite = !outward && rounding != nearest_even;
  return with_sign<T>(
      lesser<Bits<T>>(magnitude_bits(quotient), Layout::kInfinity - (stays_finite ? 1 : 0)),
      negative);
}

constexpr Spread kDivides{.floats = Spread::Floats::divides};
constexpr VectorTraits kFixesUp{.spread = kDivides, .sees_setting = true};

template <class T>
void add_division(const Lanewise& lanewise, const std::string& type) {
  lanewise("v_div_scale_" + type,
           fused_as<if_float<T>(Op::division_scale)>([](T x, T d, T n) { return scale(x, d, n); }),
           Spread{.floats = Spread::Floats::hides});
  lanewise("v_div_fmas_" + type,
           fused_as<if_float<T>(Op::division_fma)>(
               [](T a, T b, T c, bool vcc) { return finish(a, b, c, vcc); }),
           {.own_denormals = true, .kind = VectorKind::division_fma});
  lanewise("v_div_fixup_" + type,
           fused_as<if_float<T>(Op::division_fixup)>(
               [](T q, T d, T n, Constants k) { return fix_up(q, d, n, k); }),
           kFixesUp);
}

}  // namespace

void add_vector_division(InstructionSet& set) {
  const Lanewise lanewise(set);
  add_division<float>(lanewise, "f32");
  add_division<double>(lanewise, "f64");
  const auto fix_up_half = [](Half q, Half d, Half n, Constants k) { return fix_up(q, d, n, k); };
  lanewise("v_div_fixup_f16", fix_up_half,
           {.spread = kDivides, .keeps_half = true, .sees_setting = true});
  lanewise("v_div_fixup_legacy_f16", fix_up_half, kFixesUp);
}

}  // namespace wavecheck::wave
