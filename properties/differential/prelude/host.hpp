// The language of generated kernels, on the host: a kernel is a function that runs one workgroup.
#pragma once

#define ON_DEVICE

// The last two say which DPP controls the target has.
#define KERNEL(name)                                                                     \
  extern "C" void name(const char* in, char* out, u32 group, u32 WAVE, bool ACROSS_ROWS, \
                       bool ROW_SHARE)
#define BEGIN

// All threads finish one step before any starts the next, so a barrier has nothing left to do.
#define EACH(...)                                                                    \
  for (u32 thread = 0, item = group * THREADS; thread < THREADS; ++thread, ++item) { \
    __VA_ARGS__                                                                      \
  }
#define VARIABLE(T, name) T name[THREADS] = {}
#define ARRAY(T, name, size) T name[THREADS][size] = {}
#define V(name) name[thread]
#define SHARED
#define BARRIER

// The compiler calls this to round to bfloat16, and libgcc 12 lacks it.
extern "C" __attribute__((visibility("hidden"))) bf16 __truncsfbf2(f32 x) {
  const u32 bits = __builtin_bit_cast(u32, x);
  const u32 rounded = x != x ? 0x7fc00000 : bits + 0x7fff + (bits >> 16 & 1);
  return __builtin_bit_cast(bf16, u16(rounded >> 16));
}

template <class T, class Function, class... Rest>
T elementwise(Function function, T first, Rest... rest) {
  if constexpr (requires { first[0]; }) {
    for (u32 i = 0; i < __builtin_vectorelements(T); ++i) first[i] = function(first[i], rest[i]...);
    return first;
  } else {
    return function(first, rest...);
  }
}

inline f32 flushed(f32 x) { return __builtin_fabsf(x) < 0x1p-126F ? x * 0.0F : x; }

// -0 lies below +0. A NaN wins, or with `Number` loses.
template <bool Maximum, bool Number>
constexpr auto kExtremum = [](auto a, auto b) {
  if (a != a) return Number ? b : a;
  if (b != b) return Number ? a : b;
  const bool a_is_less = a == b ? __builtin_signbit(f64(a)) : a < b;
  return a_is_less == Maximum ? b : a;
};

struct Fma {
  // 64 bits of significand hold the exact result whenever it is in range.
  f16 operator()(f16 a, f16 b, f16 c) const { return f16((long double)f32(a) * f32(b) + f32(c)); }
  f32 operator()(f32 a, f32 b, f32 c) const { return __builtin_fmaf(a, b, c); }
  f64 operator()(f64 a, f64 b, f64 c) const { return __builtin_fma(a, b, c); }
};

#define FLUSHED(...) elementwise(flushed, __VA_ARGS__)
#define MINIMUM(...) elementwise(kExtremum<false, false>, __VA_ARGS__)
#define MAXIMUM(...) elementwise(kExtremum<true, false>, __VA_ARGS__)
#define MINIMUM_NUMBER(...) elementwise(kExtremum<false, true>, __VA_ARGS__)
#define MAXIMUM_NUMBER(...) elementwise(kExtremum<true, true>, __VA_ARGS__)
#define FMA(...) elementwise(Fma{}, __VA_ARGS__)

template <class T>
T scale(T x, i32 exponent) {
  return T(__builtin_ldexp(f64(x), exponent));
}

// One thread's view of its wave: which lanes take part in an exchange, and what they send.
struct Wave {
  const bool* on;
  const u32* sent;
  i32 size, lane;

  u32 first() const {
    i32 source = 0;
    while (!on[source]) ++source;
    return sent[source];
  }

  u32 maximum() const {
    u32 result = 0;
    for (i32 i = 0; i < size; ++i)
      if (on[i] && sent[i] > result) result = sent[i];
    return result;
  }

  u64 ballot() const {
    u64 mask = 0;
    for (i32 i = 0; i < size; ++i) mask |= u64(on[i] && (sent[i] & 1)) << i;
    return mask;
  }

  u32 swizzle(i32 pattern) const {
    if (pattern & 0x8000) return sent[(lane & ~3) + (pattern >> lane % 4 * 2 & 3)];
    return sent[(lane & 32) + ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31)];
  }

  // Negative if there is none.
  i32 dpp_source(i32 control) const {
    const i32 column = lane % 16, row = lane - column, count = control & 15;
    if (control < 0x100) return (lane & ~3) + (control >> lane % 4 * 2 & 3);
    switch (control & ~15) {
      case 0x100: return column + count < 16 ? lane + count : -1;
      case 0x110: return column >= count ? lane - count : -1;
      case 0x120: return row + (column + 16 - count) % 16;
      case 0x150: return row + count;
      case 0x160: return lane ^ count;
    }
    switch (control) {
      case 0x130: return lane < 63 ? lane + 1 : -1;
      case 0x134: return (lane + 1) % 64;
      case 0x138: return lane - 1;
      case 0x13c: return (lane + 63) % 64;
      case 0x140: return lane ^ 15;
      case 0x141: return lane ^ 7;
      case 0x142: return row - 1;
      case 0x143: return lane >= 32 ? 31 : -1;
    }
    __builtin_trap();
  }

  u32 dpp(u32 old, i32 control, u32 rows, u32 banks, bool zero) const {
    if (!(rows >> lane / 16 & 1) || !(banks >> lane / 4 % 4 & 1)) return old;
    const i32 source = dpp_source(control);
    if (source >= 0 && on[source]) return sent[source];
    return zero ? 0 : old;
  }
};

#define THIS_WAVE \
  (Wave{on + thread / WAVE * WAVE, sent + thread / WAVE * WAVE, i32(WAVE), i32(thread % WAVE)})
#define SHUFFLE(lane) THIS_WAVE.sent[(lane) % WAVE]
#define PUSH_XOR(mask) SHUFFLE(thread ^ (mask))
#define SWIZZLE(pattern) THIS_WAVE.swizzle(pattern)
#define READ_LANE(lane) SHUFFLE(lane)
#define READ_FIRST_LANE THIS_WAVE.first()
#define WAVE_MAXIMUM THIS_WAVE.maximum()
#define DPP(...) THIS_WAVE.dpp(__VA_ARGS__)
#define BALLOT THIS_WAVE.ballot()
#define LANES_BELOW(mask) (u32) __builtin_popcountll((mask) & ((1ULL << thread % WAVE) - 1))
