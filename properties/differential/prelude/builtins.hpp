// Builtins that all targets have: the instruction itself on the GPU, and its meaning on the host.
#pragma once

#ifdef __HIP_DEVICE_COMPILE__

#define BUILTIN(name) __builtin_amdgcn_##name

FUNCTION f32 fraction(f32 x) { return __builtin_amdgcn_fractf(x); }
FUNCTION f64 fraction(f64 x) { return __builtin_amdgcn_fract(x); }
FUNCTION f16 fraction(f16 x) { return __builtin_amdgcn_fracth(x); }

#define COUNT_UP(cell, limit) __builtin_amdgcn_atomic_inc32(cell, limit, __ATOMIC_RELAXED, "agent")
#define COUNT_DOWN(cell, limit) \
  __builtin_amdgcn_atomic_dec32(cell, limit, __ATOMIC_RELAXED, "agent")

// Two dwords through a buffer resource of `size` bytes, whose last word differs by generation.
FUNCTION u32x2 buffer_words(const char* base, u32 size, u32 offset, u32 scalar_offset) {
#ifdef __GFX9__
  constexpr u32 kFlags = 0x00020000;
#elif defined(__gfx1250__)
  constexpr u32 kFlags = 0;
#else
  constexpr u32 kFlags = 0x31004000;
#endif
  return __builtin_amdgcn_raw_buffer_load_b64(
      __builtin_amdgcn_make_buffer_rsrc(const_cast<char*>(base), 0, size, kFlags), offset,
      scalar_offset, 0);
}

#else

#define BUILTIN(name) host_##name

template <class T>
T fraction(T x) {
  const T rest = T(x - __builtin_elementwise_floor(x));
  return rest == 1 ? T(1 - (sizeof(T) == 2 ? 0x1p-11 : sizeof(T) == 4 ? 0x1p-24 : 0x1p-53)) : rest;
}

inline u32 exchange(u32& cell, u32 value) {
  const u32 old = cell;
  cell = value;
  return old;
}
inline u32 COUNT_UP(u32* cell, u32 limit) {
  return exchange(*cell, *cell >= limit ? 0 : *cell + 1);
}
inline u32 COUNT_DOWN(u32* cell, u32 limit) {
  return exchange(*cell, *cell == 0 || *cell > limit ? limit : *cell - 1);
}

inline u32x2 buffer_words(const char* base, u32 size, u32 offset, u32 scalar_offset) {
  const auto word = [&](u32 at) { return at + 4 <= size ? *(const u32*)(base + at) : 0; };
  return {word(offset + scalar_offset), word(offset + scalar_offset + 4)};
}

inline u32 byte_of(u64 word, u32 index) { return word >> 8 * index & 0xff; }

inline u32 host_perm(u32 high, u32 low, u32 selectors) {
  const u64 both = u64(high) << 32 | low;
  u32 result = 0;
  for (u32 i = 0; i < 4; ++i) {
    const u32 selector = byte_of(selectors, i);
    const bool ones =
        selector < 12 ? selector >= 8 && byte_of(both, 2 * selector - 15) >> 7 : selector > 12;
    result |= (selector < 8 ? byte_of(both, selector) : ones ? 0xff : 0) << 8 * i;
  }
  return result;
}

inline u32 host_alignbyte(u32 high, u32 low, u32 count) {
  return (u64(high) << 32 | low) >> 8 * count;
}

inline u32 host_ubfe(u32 word, u32 offset, u32 width) {
  return word >> offset & ((1U << width) - 1);
}

inline u32 host_sbfe(u32 word, u32 offset, u32 width) {
  return width == 0 ? 0 : i32(u32(i32(word) >> offset) << (32 - width)) >> (32 - width);
}

inline u32 host_lerp(u32 a, u32 b, u32 round) {
  u32 result = 0;
  for (u32 i = 0; i < 4; ++i)
    result |= (byte_of(a, i) + byte_of(b, i) + (byte_of(round, i) & 1)) / 2 << 8 * i;
  return result;
}

inline u32 sum_of_distances(u32 a, u32 b, u32 bits, bool skip_zeros) {
  u32 sum = 0;
  for (u32 at = 0; at < 32; at += bits) {
    const i32 x = host_ubfe(a, at, bits), y = host_ubfe(b, at, bits);
    if (y != 0 || !skip_zeros) sum += __builtin_abs(x - y);
  }
  return sum;
}
inline u32 host_sad_u8(u32 a, u32 b, u32 c) { return sum_of_distances(a, b, 8, false) + c; }
inline u32 host_msad_u8(u32 a, u32 b, u32 c) { return sum_of_distances(a, b, 8, true) + c; }
inline u32 host_sad_u16(u32 a, u32 b, u32 c) { return sum_of_distances(a, b, 16, false) + c; }
inline u32 host_sad_hi_u8(u32 a, u32 b, u32 c) { return (host_sad_u8(a, b, 0) << 16) + c; }

inline u16x2 host_cvt_pk_u16(u32 a, u32 b) {
  return __builtin_convertvector(__builtin_elementwise_min(u32x2{a, b}, u32x2(0xffff)), u16x2);
}

inline i16x2 host_cvt_pk_i16(i32 a, i32 b) {
  const i32x2 below = __builtin_elementwise_min(i32x2{a, b}, i32x2(0x7fff));
  return __builtin_convertvector(__builtin_elementwise_max(below, i32x2(-0x8000)), i16x2);
}

inline f16 truncated(f32 x) {
  const f16 nearest = f16(x);
  const bool grew = __builtin_fabsf(nearest) > __builtin_fabsf(x);
  return __builtin_bit_cast(f16, u16(__builtin_bit_cast(u16, nearest) - grew));
}
inline f16x2 host_cvt_pkrtz(f32 a, f32 b) { return {truncated(a), truncated(b)}; }

inline i32 host_frexp_exp(f64 x) {
  i32 exponent = 0;
  if (__builtin_isfinite(x)) __builtin_frexp(x, &exponent);
  return exponent;
}
inline f64 host_frexp_mant(f64 x) { return __builtin_ldexp(x, -host_frexp_exp(x)); }
constexpr auto host_frexp_expf = host_frexp_exp, host_frexp_exph = host_frexp_exp;
constexpr auto host_frexp_mantf = host_frexp_mant, host_frexp_manth = host_frexp_mant;

#endif
