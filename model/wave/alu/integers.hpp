// Integer operations that scalar and vector instructions share.
#pragma once

#include <bit>
#include <limits>

#include "model/wave/lowering/lane_types.hpp"

namespace wavecheck::wave {

template <class T>
constexpr u32 kWidth = 8 * sizeof(T);

// Shifts use only as many bits of the count as the width needs.
template <class T>
WAVECHECK_INLINE T shift_left(T a, u32 count) {
  return static_cast<T>(a << count % kWidth<T>);
}
template <class T>
WAVECHECK_INLINE T shift_right(T a, u32 count) {
  return static_cast<T>(a >> count % kWidth<T>);
}

template <class T>
WAVECHECK_INLINE T lesser(T a, T b) {
  return a < b ? a : b;
}
template <class T>
WAVECHECK_INLINE T greater(T a, T b) {
  return a < b ? b : a;
}
template <class T>
WAVECHECK_INLINE T median(T a, T b, T c) {
  return greater(lesser(a, b), lesser(greater(a, b), c));
}

template <class T, class Wide>
WAVECHECK_INLINE T saturated(Wide a) {
  return static_cast<T>(
      median<Wide>(a, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

// `width` bits from `offset`, sign-extended if T is signed.
template <class T>
WAVECHECK_INLINE T bit_field(T a, u32 offset, u32 width) {
  const u32 spare = kWidth<T> - lesser(width, kWidth<T>);
  return width == 0 ? T{0} : shift_right(shift_left(shift_right(a, offset), spare), spare);
}

template <class T>
WAVECHECK_INLINE T bit_mask(u32 width, u32 offset) {
  return shift_left<T>(shift_left<T>(1, width) - 1, offset);
}

template <class T>
WAVECHECK_INLINE T reversed(T a) {
  T mask = ~T{0};
  for (u32 span = kWidth<T> / 2; span != 0; span /= 2) {
    mask ^= mask << span;
    a = (a >> span & mask) | (a << span & ~mask);
  }
  return a;
}

// These give -1 if there is no such bit.
template <class T>
WAVECHECK_INLINE i32 lowest_one(T a) {
  return a == 0 ? -1 : std::countr_zero(a);
}
template <class T>
WAVECHECK_INLINE i32 leading_zeros(T a) {
  return a == 0 ? -1 : std::countl_zero(a);
}
template <class T>
WAVECHECK_INLINE i32 leading_sign_bits(T a) {
  return leading_zeros(to_bits<T>(a < 0 ? ~a : a));
}

WAVECHECK_INLINE u32 high_product(u32 a, u32 b) { return static_cast<u32>(u64{a} * b >> 32); }
WAVECHECK_INLINE i32 high_product(i32 a, i32 b) { return static_cast<i32>(i64{a} * b >> 32); }

WAVECHECK_INLINE Carried<u32> add_with_carry(u32 a, u32 b, bool carry) {
  const u32 sum = a + b + (carry ? 1U : 0U);
  return {sum, carry ? sum <= a : sum < a};
}

WAVECHECK_INLINE Carried<u32> subtract_with_borrow(u32 a, u32 b, bool borrow) {
  return {a - b - (borrow ? 1U : 0U), borrow ? a <= b : a < b};
}

WAVECHECK_INLINE Words operator+(Words a, Words b) {
  const u32 low = a.low + b.low;
  return {low, a.high + b.high + (low < a.low ? 1 : 0)};
}

WAVECHECK_INLINE Words shift_left(Words a, u32 count) {
  if (count % 64 == 0) return a;
  const u32 low = a.low << count % 32;
  if (count % 64 >= 32) return {0, low};
  return {low, a.high << count % 32 | a.low >> (32 - count % 32)};
}

WAVECHECK_INLINE u32 joined(u32 low, u32 high) { return (low & 0xffff) | high << 16; }

}  // namespace wavecheck::wave
