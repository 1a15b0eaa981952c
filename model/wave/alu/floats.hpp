// Float arithmetic with the GPU's choice of NaN: the first NaN operand, made quiet, and a negative
// quiet NaN for an invalid operation. The host agrees on the latter, but a compiler may swap the
// operands, so the former is spelled out.
#pragma once

#include <cmath>
#include <limits>

#include "model/wave/lowering/lane_types.hpp"

namespace wavecheck::wave {

template <class T>
struct FloatBits {
  static constexpr int kMantissa = sizeof(T) == 8 ? 52 : sizeof(T) == 4 ? 23 : 10;
  static constexpr Bits<T> kSign = Bits<T>{1} << (8 * sizeof(T) - 1);
  static constexpr Bits<T> kMagnitude = kSign - 1;
  static constexpr Bits<T> kLeastNormal = Bits<T>{1} << kMantissa;
  static constexpr Bits<T> kInfinity = kSign - kLeastNormal;
  static constexpr Bits<T> kQuiet = kLeastNormal >> 1;
  static constexpr int kTopExponent = kInfinity >> kMantissa;
  static constexpr int kBias = kTopExponent / 2;
};

template <class T>
WAVECHECK_INLINE Bits<T> magnitude_bits(T x) {
  return to_bits(x) & FloatBits<T>::kMagnitude;
}
template <class T>
WAVECHECK_INLINE bool is_negative(T x) {
  return to_bits(x) >= FloatBits<T>::kSign;
}
template <class T>
WAVECHECK_INLINE bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>)
    return std::isnan(x);
  else
    return magnitude_bits(x) > FloatBits<T>::kInfinity;
}
template <class T>
WAVECHECK_INLINE bool is_infinite(T x) {
  return magnitude_bits(x) == FloatBits<T>::kInfinity;
}
template <class T>
WAVECHECK_INLINE bool is_zero(T x) {
  return magnitude_bits(x) == 0;
}
template <class T>
WAVECHECK_INLINE bool is_signalling(T x) {
  return is_nan(x) && (to_bits(x) & FloatBits<T>::kQuiet) == 0;
}
template <class T>
WAVECHECK_INLINE int exponent_field(T x) {
  return static_cast<int>(magnitude_bits(x) >> FloatBits<T>::kMantissa);
}

template <class T>
WAVECHECK_INLINE T negated(T x) {
  return from_bits<T>(to_bits(x) ^ FloatBits<T>::kSign);
}
template <class T>
WAVECHECK_INLINE T with_sign(Bits<T> magnitude, bool negative) {
  return from_bits<T>(magnitude | (negative ? FloatBits<T>::kSign : Bits<T>{0}));
}
template <class T>
WAVECHECK_INLINE T quieted(T x) {
  return is_nan(x) ? from_bits<T>(to_bits(x) | FloatBits<T>::kQuiet) : x;
}
template <class T>
WAVECHECK_INLINE T invalid() {
  return with_sign<T>(FloatBits<T>::kInfinity | FloatBits<T>::kQuiet, true);
}
template <class T>
WAVECHECK_INLINE T flushed(T x) {
  return exponent_field(x) == 0 ? with_sign<T>(0, is_negative(x)) : x;
}

template <class T>
WAVECHECK_INLINE T add(T a, T b) {
  return a + (is_nan(a) ? a : b);
}
template <class T>
WAVECHECK_INLINE T multiply(T a, T b) {
  return a * (is_nan(a) ? a : b);
}
// A fused multiply-add. The NaN of an invalid product, too, wins over a NaN in the addend.
template <class T>
WAVECHECK_INLINE T fused(T a, T b, T c) {
  const T second = is_nan(a) ? a : b;
  const T product = a * second;
  return std::fma(a, second, is_nan(product) ? product : c);
}

// Cuts toward zero and sets the last bit if that lost anything. Rounding the result again, to two
// or more bits fewer, is the same as rounding once.
WAVECHECK_INLINE float narrow_to_odd(double x) {
  const auto near = static_cast<float>(x);
  const double error = std::abs(double{near}) - std::abs(x);
  return from_bits<float>((to_bits(near) - (error > 0 ? 1U : 0U)) |
                          (error > 0 || error < 0 ? 1U : 0U));
}

// a * b + c, rounded to odd. The product is exact in a double; what the sum loses goes into its
// last bit, as a tie needs it. Directed rounding needs no such care, and gets no harm from it.
WAVECHECK_INLINE float fused_to_odd(float a, float b, float c) {
  const auto product = multiply<double>(a, b);
  const auto sum = add<double>(product, c);
  const double share = sum - c;
  const double lost = (product - share) + (c - (sum - share));
  const u64 odd = (to_bits(sum) - ((lost < 0) != (sum < 0) ? 1 : 0)) | 1;
  return narrow_to_odd(lost < 0 || lost > 0 ? from_bits<double>(odd) : sum);
}

// Whatever a double loses of this sum cannot change how it rounds to a half.
WAVECHECK_INLINE Half fused(Half a, Half b, Half c) {
  return narrow_to_odd(add<double>(multiply<float>(a, b), float{c}));
}

WAVECHECK_INLINE Bfloat nearest_bfloat(float x) {
  const u32 bits = to_bits(x);
  return {
      static_cast<u16>((is_nan(x) ? to_bits(quieted(x)) : bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
}

// The lesser of two values that are not NaN. -0 counts as less than +0.
template <class T>
WAVECHECK_INLINE T least(T a, T b) {
  return from_bits<T>(to_bits(a < b ? a : b) | (a == b ? to_bits(a) : Bits<T>{0}));
}
template <class T>
WAVECHECK_INLINE T greatest(T a, T b) {
  return from_bits<T>(to_bits(a > b ? a : b) &
                      (a == b ? to_bits(a) : std::numeric_limits<Bits<T>>::max()));
}

// In IEEE mode a signalling NaN wins, and a quiet one loses. `chosen` is b if either is NaN.
// Of two quiet NaNs the second stays, unless `keeps_first`.
template <class T>
WAVECHECK_INLINE T choose_number(T a, T b, T chosen, bool keeps_first) {
  const auto is_quiet = [](T x) { return (to_bits(x) & FloatBits<T>::kQuiet) != 0; };
  const bool b_loses = is_nan(b) && is_quiet(b);
  const bool takes_a = is_nan(a) ? !is_quiet(a) || (b_loses && keeps_first) : b_loses;
  return quieted(takes_a ? a : chosen);
}
template <class T>
WAVECHECK_INLINE T min_number(T a, T b, bool keeps_first = false) {
  return choose_number(a, b, least(a, b), keeps_first);
}
template <class T>
WAVECHECK_INLINE T max_number(T a, T b, bool keeps_first = false) {
  return choose_number(a, b, greatest(a, b), keeps_first);
}

// IEEE 754-2019's minimumNumber and maximumNumber: any NaN loses, and of two the first stays.
template <class T>
WAVECHECK_INLINE T minimum_number(T a, T b) {
  return is_nan(b) ? quieted(a) : least(a, b);
}
template <class T>
WAVECHECK_INLINE T maximum_number(T a, T b) {
  return is_nan(b) ? quieted(a) : greatest(a, b);
}

// IEEE 754-2019's minimum and maximum: the first NaN wins, even over a signalling one.
template <class T>
WAVECHECK_INLINE T minimum(T a, T b) {
  return quieted(is_nan(a) ? a : least(a, b));
}
template <class T>
WAVECHECK_INLINE T maximum(T a, T b) {
  return quieted(is_nan(a) ? a : greatest(a, b));
}

// What MODE.FP16_OVFL makes of a 16-bit result that was `finite` before it was rounded.
template <class T>
WAVECHECK_INLINE T kept_finite(T rounded, bool finite) {
  return from_bits<T>(to_bits(rounded) - (finite && std::isinf(float{rounded}) ? 1 : 0));
}

// 2^exponent, which must be a normal number.
template <class T>
WAVECHECK_INLINE T power_of_two(i32 exponent) {
  return from_bits<T>(static_cast<Bits<T>>(exponent + FloatBits<T>::kBias)
                      << FloatBits<T>::kMantissa);
}

// x * 2^exponent, exact in a double for any result that a float can tell from 0 or infinity.
WAVECHECK_INLINE double scaled(float x, i32 exponent) {
  return double{x} * power_of_two<double>(exponent < -400 ? -400 : exponent > 400 ? 400 : exponent);
}

// x - floor(x), but below one, and never -0.
template <class T>
WAVECHECK_INLINE T fraction(T x, T below_one) {
  const T rest = x - std::floor(x);
  return rest > below_one ? below_one : rest == 0 ? T{0} : rest;
}

// NaN gives 0, and a value out of range the nearest integer in range.
template <class Integer, class T>
WAVECHECK_INLINE Integer truncated(T x) {
  using Limits = std::numeric_limits<Integer>;
  constexpr auto kLeast = static_cast<T>(Limits::min());
  constexpr T kBeyond = static_cast<T>(u64{1} << Limits::digits);
  if (x >= kBeyond) return Limits::max();
  return static_cast<Integer>(x > kLeast ? x : is_nan(x) ? T{0} : kLeast);
}

}  // namespace wavecheck::wave
