// What generated kernels are written in. Each function here has a defined result for all operands.
#pragma once

#define VECTORS_OF(T)                                  \
  using T##x2 = T __attribute__((ext_vector_type(2))); \
  using T##x4 = T __attribute__((ext_vector_type(4)))
#define SCALAR(T, builtin) \
  using T = builtin;       \
  VECTORS_OF(T)

SCALAR(u8, unsigned char);
SCALAR(i8, signed char);
SCALAR(u16, unsigned short);
SCALAR(i16, short);
SCALAR(u32, unsigned);
SCALAR(i32, int);
SCALAR(u64, unsigned long long);
SCALAR(i64, long long);
SCALAR(f16, _Float16);
SCALAR(bf16, __bf16);
SCALAR(f32, float);
SCALAR(f64, double);
using u128 = unsigned __int128;
using i128 = __int128;

#define NOINLINE __attribute__((noinline))
#define FUNCTION static ON_DEVICE __attribute__((always_inline)) inline

#ifdef __HIP_DEVICE_COMPILE__
#include "device.hpp"
#else
#include "host.hpp"
#endif

#include "builtins.hpp"

// What gfx9 has no instructions for, it and the host do by shuffling. `x` crosses the rows.
#ifndef DPP8
#define DPP8(choices) SHUFFLE(thread / 8 * 8 + ((choices) >> thread % 8 * 3 & 7))
#define ROW_PERMUTE(x, low, high)                \
  SHUFFLE((thread / 16 ^ (sizeof #x - 1)) * 16 + \
          ((thread % 16 < 8 ? (low) : (high)) >> thread % 8 * 4 & 15))
#endif

// `item` numbers the threads of the grid, and `thread` those of workgroup `group`.
#define INPUT(T, pool, index) ((const T*)(in + (pool) * POOL_BYTES))[index]
#define SLOT(T, slot) ((T*)(out + (slot) * SLOT_BYTES))
#define KEEP(T, slot, ...) SLOT(T, slot)[item] = (__VA_ARGS__)
// What a function that captures nothing needs in order to read inputs.
#define CONTEXT_PARAMETERS const char *in, u32 group, u32 item
#define CONTEXT in, group, item

template <class T>
constexpr u32 kBits = 8 * sizeof(T);
template <class T>
constexpr bool kSigned = T(-1) < T(0);

template <class T>
FUNCTION T divisor(T b) {
  return b == 0 || (kSigned<T> && b == T(-1)) ? T(3) : b;
}

template <class T>
FUNCTION T distance(T a, T b) {
  return a > b ? T(a - b) : T(b - a);
}

template <class T>
FUNCTION T rotate(T a, T b, u32 count) {
  return __builtin_elementwise_fshl(a, b, T(count));
}

template <class T>
FUNCTION T insert_bits(T mask, T a, T b) {
  return (a & mask) | (b & ~mask);
}

#define OVERFLOWS(name)                           \
  template <class T>                              \
  FUNCTION bool name##_overflows(T a, T b) {      \
    return __builtin_##name##_overflow(a, b, &a); \
  }
OVERFLOWS(add)
OVERFLOWS(sub)
OVERFLOWS(mul)

template <class Integer, class Float>
FUNCTION Integer to_integer(Float x) {
  using Wide = decltype(x + 0.0F);
  constexpr Wide limit = Wide(u128(1) << (kBits<Integer> - kSigned<Integer>));
  return Wide(x) >= (kSigned<Integer> ? -limit : 0) && Wide(x) < limit ? Integer(x) : Integer(1);
}

// The sign and the payload of a NaN are not defined, so they must not reach other values.
template <class Float>
FUNCTION Float unless_nan(Float x) {
  return x != x ? Float(1.0F) : x;
}

template <class Vector, class Element>
FUNCTION Vector with_element(Vector vector, u32 index, Element element) {
  vector[index % __builtin_vectorelements(Vector)] = element;
  return vector;
}

template <class T>
static ON_DEVICE NOINLINE T recurse(u32 depth, T a, T b) {
  if (depth == 0) return a;
  const volatile T kept = a;
  return T(recurse(depth - 1, b, a) ^ T(kept + T(depth)));
}

// Large enough to be passed and returned on the stack.
template <class T>
struct Record {
  T field[40];
};

template <class T>
static ON_DEVICE NOINLINE Record<T> with_field(Record<T> record, u32 index, T value) {
  record.field[index % 40] = value;
  return record;
}

#define RELAXED __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE

template <class T>
FUNCTION T compare_and_swap(T* cell, T expected, T value) {
  __scoped_atomic_compare_exchange_n(cell, &expected, value, false, __ATOMIC_RELAXED, RELAXED);
  return expected;
}

// Surrounds every f32 value. Flushing denormals is only a permission to the compiler, so where it
// is given the kernel flushes each value itself.
#ifdef FLUSH_DENORMALS
#define F32 FLUSHED
#else
#define F32(...) (__VA_ARGS__)
#endif
