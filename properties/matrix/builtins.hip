// Kernels of one wave that call the compiler's builtins. They share no index formula with the
// model.
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device)) static inline

template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

DEVICE int lane() { return static_cast<int>(__builtin_amdgcn_workitem_id_x()); }

// The bits of whatever a builtin takes or gives.
struct Slot {
  unsigned words[32];

  template <class T>
  __attribute__((device)) operator T() const {
    T value;
    __builtin_memcpy(&value, words, sizeof value);
    return value;
  }
};

struct Slots {
  Slot x, y, random, scale, result;
};

// `old` is what the result held.
#define CONVERSION(name, ...)                                 \
  KERNEL name(Slots* lanes) {                                 \
    auto& [x, y, random, scale, old] = lanes[lane()];         \
    const auto result = __builtin_amdgcn_##name(__VA_ARGS__); \
    __builtin_memcpy(old.words, &result, sizeof result);      \
  }

#ifndef __gfx1100__
CONVERSION(cvt_f32_bf8, x, 1)
CONVERSION(cvt_pk_f32_fp8, x, true)
CONVERSION(cvt_pk_fp8_f32, x, y, old, true)
CONVERSION(cvt_sr_bf8_f32, x, random, old, 1)
#endif

#ifdef __gfx950__
CONVERSION(cvt_scalef32_f32_fp8, x, scale, 1)
CONVERSION(cvt_scalef32_f16_bf8, old, x, scale, 2, true)
CONVERSION(cvt_scalef32_pk_bf16_fp8, x, scale, true)
CONVERSION(cvt_scalef32_pk_f32_fp4, x, scale, 2)
CONVERSION(cvt_scalef32_pk32_f16_bf6, x, scale)
CONVERSION(cvt_scalef32_pk32_f32_fp6, x, scale)
CONVERSION(cvt_scalef32_pk_bf8_f32, old, x, y, scale, true)
CONVERSION(cvt_scalef32_pk_fp8_f16, old, x, scale, true)
CONVERSION(cvt_scalef32_pk_fp4_f32, old, x, y, scale, 1)
CONVERSION(cvt_scalef32_pk_fp4_bf16, old, x, scale, 2)
CONVERSION(cvt_scalef32_pk32_fp6_bf16, x, scale)
CONVERSION(cvt_scalef32_2xpk16_bf6_f32, x, y, scale)
CONVERSION(cvt_scalef32_sr_fp8_f16, old, x, random, scale, 3)
// Clang 22 loses `old` here, so only the lowest byte can be checked.
CONVERSION(cvt_scalef32_sr_pk_fp4_f32, old, x, random, scale, 0)
CONVERSION(cvt_scalef32_sr_pk32_fp6_f32, x, random, scale)
CONVERSION(cvt_sr_f16_f32, old, x, random, true)
CONVERSION(cvt_sr_bf16_f32, old, x, random, false)
#endif

#ifdef __gfx1250__
CONVERSION(cvt_f32_fp8_e5m3, x, 2)
CONVERSION(cvt_pk_fp8_f32_e5m3, x, y, old, false)
CONVERSION(cvt_f16_fp8, x, 1)
CONVERSION(cvt_pk_f16_bf8, x)
CONVERSION(cvt_pk_bf8_f16, x)
CONVERSION(cvt_sr_fp8_f16, x, random, old, 2)
CONVERSION(cvt_sr_pk_bf16_f32, x, y, random)
CONVERSION(cvt_scalef32_pk8_fp4_f16, x, scale)
CONVERSION(cvt_scalef32_pk16_bf6_f32, x, scale)
CONVERSION(cvt_scalef32_sr_pk8_fp8_bf16, x, random, scale)
#endif

#ifndef __gfx950__
// D = A * B + D, where all are 16 rows of floats and B is given transposed.
#define PRODUCT(name) KERNEL name(const float* a, const float* b, float* d)

#ifdef __gfx1100__
constexpr int kCopies = 2;
#else
constexpr int kCopies = 1;
#endif

// A lane's share of its line. Any order of k will do, if A and B have the same.
template <class T, int K>
DEVICE auto share(const float* matrix) {
  constexpr int kShare = K / 2 * kCopies;
  Vector<T, kShare> values;
  for (int i = 0; i < kShare; ++i)
    values[i] = static_cast<T>(matrix[lane() % 16 * K + (lane() / 16 * kShare + i) % K]);
  return values;
}

template <class T, int N>
DEVICE auto words(Vector<T, N> values) {
  return __builtin_bit_cast(Vector<int, N * sizeof(T) / 4>, values);
}

// Element i of a lane's results is at Stride * i + Offset of its vector.
template <class T, int Stride = 1, int Offset = 0, class Multiply>
DEVICE void accumulate(float* d, Multiply multiply) {
  const auto at = [](int i) {
    return (kCopies == 2 ? 2 * i + lane() / 16 : i + lane() / 16 * 8) * 16 + lane() % 16;
  };
  Vector<T, 8 * Stride> sums{};
  for (int i = 0; i < 8; ++i) sums[Stride * i + Offset] = static_cast<T>(d[at(i)]);
  sums = multiply(sums);
  for (int i = 0; i < 8; ++i) d[at(i)] = static_cast<float>(sums[Stride * i + Offset]);
}

#ifndef __gfx1100__
template <int K>
DEVICE auto fp8_share(const float* matrix) {
  const auto values = share<float, K>(matrix);
  Vector<int, K / 8> packed{};
  for (int i = 0; i < K / 8; ++i) {
    packed[i] = __builtin_amdgcn_cvt_pk_fp8_f32(values[4 * i], values[4 * i + 1], 0, false);
    packed[i] =
        __builtin_amdgcn_cvt_pk_fp8_f32(values[4 * i + 2], values[4 * i + 3], packed[i], true);
  }
  return packed;
}
#endif

#define ACCUMULATE(builtin, ...) \
  [&](auto c) { return __builtin_amdgcn_wmma_##builtin(__VA_ARGS__); }
#define SHARES(T, K) share<T, K>(a), share<T, K>(b)

#if defined(__gfx1100__)
PRODUCT(halves) { accumulate<float>(d, ACCUMULATE(f32_16x16x16_f16_w32, SHARES(_Float16, 16), c)); }
PRODUCT(all_halves) {
  accumulate<_Float16, 2, 1>(d, ACCUMULATE(f16_16x16x16_f16_w32, SHARES(_Float16, 16), c, true));
}
PRODUCT(bytes) {
  accumulate<int>(d, ACCUMULATE(i32_16x16x16_iu8_w32, true, words(share<signed char, 16>(a)), true,
                                words(share<signed char, 16>(b)), c, true));
}
#elif defined(__gfx1201__)
PRODUCT(halves) {
  accumulate<float>(d, ACCUMULATE(f32_16x16x16_f16_w32_gfx12, SHARES(_Float16, 16), c));
}
PRODUCT(all_halves) {
  accumulate<_Float16>(d, ACCUMULATE(f16_16x16x16_f16_w32_gfx12, SHARES(_Float16, 16), c));
}
PRODUCT(bytes) {
  accumulate<int>(d, ACCUMULATE(i32_16x16x16_iu8_w32_gfx12, true, words(share<signed char, 16>(a)),
                                true, words(share<signed char, 16>(b)), c, false));
}
PRODUCT(fp8) {
  accumulate<float>(
      d, ACCUMULATE(f32_16x16x16_fp8_fp8_w32_gfx12, fp8_share<16>(a), fp8_share<16>(b), c));
}
#else
PRODUCT(floats) {
  accumulate<float>(d, ACCUMULATE(f32_16x16x4_f32, true, -share<float, 4>(a), false,
                                  share<float, 4>(b), 0, c, false, false));
}
PRODUCT(halves) {
  accumulate<float>(d, ACCUMULATE(f32_16x16x32_f16, false, share<_Float16, 32>(a), true,
                                  -share<_Float16, 32>(b), 1, -c, true, false));
}
PRODUCT(all_halves) {
  accumulate<_Float16>(d, ACCUMULATE(f16_16x16x32_f16, false, share<_Float16, 32>(a), false,
                                     share<_Float16, 32>(b), 0, c, false, true));
}
PRODUCT(bytes) {
  accumulate<int>(d, ACCUMULATE(i32_16x16x64_iu8, true, words(share<signed char, 64>(a)), true,
                                words(share<signed char, 64>(b)), c, false, false));
}
PRODUCT(fp8) {
  accumulate<float>(d, ACCUMULATE(f32_16x16x128_fp8_fp8, fp8_share<128>(a), fp8_share<128>(b), 0, c,
                                  false, false));
}
#endif

#ifndef __gfx1250__
PRODUCT(dots) {
  for (int at = lane(); at < 256; at += 32)
    for (int k = 0; k < 16; k += 2) {
      const auto pair = [&](const float* line) {
        return Vector<_Float16, 2>{static_cast<_Float16>(line[k]),
                                   static_cast<_Float16>(line[k + 1])};
      };
      d[at] = __builtin_amdgcn_fdot2(pair(a + at / 16 * 16), pair(b + at % 16 * 16), d[at], false);
    }
}
#endif
#endif
