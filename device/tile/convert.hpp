// convert<To>(x) takes any element type to any other in one rounding, with the same result on every
// platform.
//
// A finite value that is too large becomes the largest of an 8-bit float, and the infinity of a
// wider one. An infinity stays one, or becomes NaN in a format that has none. Integers are rounded
// toward zero and saturate, and NaN gives them 0.
#pragma once

#include "device/platform.hpp"

namespace wavecheck::device {

enum class Rounding { nearest_even, toward_zero };

constexpr unsigned kFloatSign = 0x80000000, kFloatInfinity = 0x7f800000, kFloatNan = 0x7fc00000;

template <Small F>
WAVECHECK_DEVICE float widen_in_software(F x) {
  const unsigned magnitude = x.code & (F::kSignBit - 1);
  // Read as a float's, the fields are right but for the bias. So are those of a subnormal.
  float value =
      bit_cast<float>(magnitude << (23 - F::kMantissaBits)) * power_of_two(127 - F::kBias);
  if (magnitude > F::kLargestCode || x.code == F::kNanCode) value = bit_cast<float>(kFloatNan);
  if (F::kSpecials == Specials::ieee && magnitude == F::kLargestCode + 1)
    value = bit_cast<float>(kFloatInfinity);
  return x.code == magnitude ? value : -value;
}

template <Small F, Rounding kRounding>
WAVECHECK_DEVICE F narrow_in_software(float x) {
  const unsigned magnitude = bit_cast<unsigned>(x) & ~kFloatSign;
  // Exponents count from that of the subnormals, and a leading 1 carries into them.
  const int exponent = greater(static_cast<int>(magnitude >> 23) - 1, 0);
  const int new_exponent = exponent + F::kBias - 127;
  const int dropped = lesser(23 - F::kMantissaBits + greater(-new_exponent, 0), 31);
  unsigned significand = magnitude - (exponent << 23);
  if (kRounding == Rounding::nearest_even)
    significand += (1U << (dropped - 1)) - 1 + (significand >> dropped & 1);
  unsigned code = (greater(new_exponent, 0) << F::kMantissaBits) + (significand >> dropped);

  constexpr unsigned kBeyond = F::kLargestCode + 1;  // infinity, or else NaN
  constexpr bool kSaturates = sizeof(F) == 1 || kRounding == Rounding::toward_zero;
  code = lesser(code, kSaturates ? kBeyond - 1 : kBeyond);
  if (magnitude >= kFloatInfinity) code = magnitude == kFloatInfinity ? kBeyond : +F::kNanCode;
  const bool is_negative = bit_cast<int>(x) < 0 && (F::kSpecials != Specials::fnuz || code != 0);
  return {static_cast<decltype(F::code)>(is_negative ? code | F::kSignBit : code)};
}

// Of the two floats around x, the odd one: rounding that to fewer bits is as good as rounding x.
WAVECHECK_DEVICE float round_to_odd(double x) {
  const auto nearest = static_cast<float>(x);
  if (nearest == x || is_nan(x)) return nearest;
  const bool is_further_out = (nearest > x) == (x > 0);
  return bit_cast<float>((bit_cast<unsigned>(nearest) - is_further_out) | 1);
}

template <class T>
WAVECHECK_DEVICE Wide<T> widen(T x) {
  if constexpr (!Small<T>)
    return x;
  else if constexpr (requires { Conversions<T>::widen(x); })
    return Conversions<T>::widen(x);
  else
    return widen_in_software(x);
}

// Two at once, which is one instruction where the platform has it.
template <Small F, Rounding kRounding>
WAVECHECK_DEVICE Pair<F> narrow(float a, float b) {
  constexpr bool kNearest = kRounding == Rounding::nearest_even;
  if constexpr (kNearest && requires { Conversions<F>::round(a, b); })
    return Conversions<F>::round(a, b);
  else if constexpr (!kNearest && requires { Conversions<F>::truncate(a, b); })
    return Conversions<F>::truncate(a, b);
  else
    return {narrow_in_software<F, kRounding>(a), narrow_in_software<F, kRounding>(b)};
}

template <class To, class From>
WAVECHECK_DEVICE To convert(From from) {
  const Wide<From> x = widen(from);
  if constexpr (kSame<To, From>) {
    return from;
  } else if constexpr (Integer<To>) {
    if (x >= static_cast<Wide<From>>(highest<To>())) return highest<To>();
    if (x <= static_cast<Wide<From>>(lowest<To>())) return lowest<To>();
    return is_nan(x) ? To{} : static_cast<To>(x);
  } else if constexpr (!Small<To>) {
    return static_cast<To>(x);
  } else if constexpr (kSame<Wide<From>, float>) {
    return narrow<To, Rounding::nearest_even>(x, 0).low;
  } else {
    return convert<To>(round_to_odd(x));
  }
}

}  // namespace wavecheck::device
