// The types of elements, named as a config's dtype is. A small float is only its code, the same on
// every platform; tile/convert.hpp gives it a value.
#pragma once

#include "device/tile/basics.hpp"

namespace wavecheck::device {

constexpr float power_of_two(int exponent) { return bit_cast<float>((exponent + 127) << 23); }

enum class Specials {
  ieee,     // the top exponent holds the infinities and NaNs
  top_nan,  // no infinity; the all-ones magnitude is NaN
  fnuz,     // no infinity; the code of -0 is NaN
};

template <int kExponent, int kMantissa, Specials kWhich>
struct SmallFloat {
  static constexpr int kMantissaBits = kMantissa;
  static constexpr Specials kSpecials = kWhich;
  static constexpr int kBias = (1 << (kExponent - 1)) - (kSpecials == Specials::fnuz ? 0 : 1);
  static constexpr unsigned kSignBit = 1U << (kExponent + kMantissa);
  static constexpr unsigned kNanCode = kSpecials == Specials::fnuz ? kSignBit : kSignBit - 1;
  static constexpr unsigned kLargestCode =
      (kSpecials == Specials::ieee ? kSignBit - (1U << kMantissa) : kNanCode) - 1;
  static constexpr float kLargest =
      bit_cast<float>(kLargestCode << (23 - kMantissa)) * power_of_two(127 - kBias);

  Unsigned<(1 + kExponent + kMantissa) / 8> code;
};

using fp64 = double;
using fp32 = float;
using fp16 = SmallFloat<5, 10, Specials::ieee>;
using bf16 = SmallFloat<8, 7, Specials::ieee>;
using fp8_ocp = SmallFloat<4, 3, Specials::top_nan>;
using bf8_ocp = SmallFloat<5, 2, Specials::ieee>;
using fp8_fnuz = SmallFloat<4, 3, Specials::fnuz>;
using bf8_fnuz = SmallFloat<5, 2, Specials::fnuz>;
using int32 = int;
using int8 = signed char;

template <class T>
concept Small = requires { T::kMantissaBits; };
template <class T>
concept Integer = kSame<T, int8> || kSame<T, int32>;

// What arithmetic on T is done in. It holds every value of T.
template <class T>
using Wide = Choose<Integer<T>, int, Choose<kSame<T, fp64>, double, float>>;

// The values that no other of T lies above, or below.
template <class T>
constexpr Wide<T> highest() {
  if constexpr (Integer<T>)
    return static_cast<int>(~0U >> (33 - 8 * sizeof(T)));
  else if constexpr (requires { requires T::kSpecials != Specials::ieee; })
    return T::kLargest;
  else
    return bit_cast<float>(0x7f800000);
}
template <class T>
constexpr Wide<T> lowest() {
  return -highest<T>() - (Integer<T> ? 1 : 0);
}

template <class T>
constexpr bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

}  // namespace wavecheck::device
