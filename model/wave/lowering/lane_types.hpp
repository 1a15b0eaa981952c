// The types in which instructions are written. A function's signature tells shared code how to
// widen constants, which modifiers apply and how many registers an operand takes.
#pragma once

#include <bit>
#include <type_traits>

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

// Converts to float exactly, and from float by the current rounding mode.
struct Half {
  u16 bits;

  Half() = default;
  WAVECHECK_INLINE Half(float value) : bits(std::bit_cast<u16>(static_cast<_Float16>(value))) {}
  WAVECHECK_INLINE operator float() const {
    return static_cast<float>(std::bit_cast<_Float16>(bits));
  }
};

struct Bfloat {
  u16 bits;

  WAVECHECK_INLINE operator float() const { return std::bit_cast<float>(u32{bits} << 16); }
};

// Two 16-bit floats in a register.
template <class Element>
struct Pair {
  u32 bits;

  [[nodiscard]] WAVECHECK_INLINE Element low() const { return std::bit_cast<Element>(u16(bits)); }
  [[nodiscard]] WAVECHECK_INLINE Element high() const {
    return std::bit_cast<Element>(u16(bits >> 16));
  }
};

// A 64-bit integer kept as its two registers. Address arithmetic is twice as fast that way, since
// the words need not be interleaved and parted again.
struct Words {
  u32 low, high;
};

// A result with a second, one-bit result: a lane's carry, or SCC.
template <class T>
struct Carried {
  T value;
  bool carry;
};

// As a last parameter, this is no operand but the constants of the step.
struct Constants {
  u64 first, second;
};

enum class Type : u8 {
  none,
  flag,
  u16,
  i16,
  f16,
  bf16,
  u32,
  i32,
  f32,
  fp8_quad,
  bf8_quad,
  f16_pair,
  bf16_pair,
  u64,
  i64,
  f64
};

constexpr u32 bits_of(Type type) {
  if (type <= Type::flag) return type == Type::flag ? 1 : 0;
  if (type <= Type::bf16) return 16;
  return type <= Type::bf16_pair ? 32 : 64;
}
constexpr u32 dwords_of(Type type) { return (bits_of(type) + 31) / 32; }
constexpr u64 all_bits_of(Type type) {
  return bits_of(type) == 64 ? ~u64{0} : (u64{1} << bits_of(type)) - 1;
}
constexpr bool is_signed(Type type) {
  return type == Type::i16 || type == Type::i32 || type == Type::i64;
}
constexpr bool is_float(Type type) {
  return type == Type::f16 || type == Type::f32 || type == Type::f64;
}

template <class T>
inline constexpr Type kTypeOf = Type::none;
template <>
inline constexpr Type kTypeOf<bool> = Type::flag;
template <>
inline constexpr Type kTypeOf<u16> = Type::u16;
template <>
inline constexpr Type kTypeOf<i16> = Type::i16;
template <>
inline constexpr Type kTypeOf<Half> = Type::f16;
template <>
inline constexpr Type kTypeOf<Bfloat> = Type::bf16;
template <>
inline constexpr Type kTypeOf<u32> = Type::u32;
template <>
inline constexpr Type kTypeOf<i32> = Type::i32;
template <>
inline constexpr Type kTypeOf<float> = Type::f32;
template <>
inline constexpr Type kTypeOf<Pair<Half>> = Type::f16_pair;
template <>
inline constexpr Type kTypeOf<Pair<Bfloat>> = Type::bf16_pair;
template <>
inline constexpr Type kTypeOf<u64> = Type::u64;
template <>
inline constexpr Type kTypeOf<Words> = Type::u64;
template <>
inline constexpr Type kTypeOf<i64> = Type::i64;
template <>
inline constexpr Type kTypeOf<double> = Type::f64;
template <class T>
inline constexpr Type kTypeOf<Carried<T>> = kTypeOf<T>;

template <class T>
inline constexpr bool kCarries = false;
template <class T>
inline constexpr bool kCarries<Carried<T>> = true;

// The unsigned integer that holds a T.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, u64, std::conditional_t<sizeof(T) == 4, u32, u16>>;

template <class T>
WAVECHECK_INLINE Bits<T> to_bits(T value) {
  if constexpr (std::is_same_v<T, bool>)
    return value ? 1 : 0;
  else
    return std::bit_cast<Bits<T>>(value);
}

template <class T, class Word>
WAVECHECK_INLINE T from_bits(Word bits) {
  if constexpr (std::is_same_v<T, bool>)
    return (bits & 1) != 0;
  else
    return std::bit_cast<T>(static_cast<Bits<T>>(bits));
}

}  // namespace wavecheck::wave
