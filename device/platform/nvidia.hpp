// NVIDIA, from sm_89 on, through PTX.
#pragma once

#ifdef __NVCC__

#include "device/platform/hooks.hpp"

#define WAVECHECK_DEVICE __device__ __forceinline__
#define WAVECHECK_GLOBAL(threads) __global__ __launch_bounds__(threads)
#define WAVECHECK_LDS __shared__

namespace wavecheck::device {

constexpr int kWaveSize = 32;
constexpr int kLdsBytes = 48 << 10, kLdsBanks = 32;  // the most that can be static

using fp8 = fp8_ocp;
using bf8 = bf8_ocp;

template <int kBytes>
using Words = Choose<kBytes == 16, uint4, Choose<kBytes == 8, uint2, Unsigned<kBytes>>>;

WAVECHECK_DEVICE unsigned thread_id() { return threadIdx.x; }
WAVECHECK_DEVICE unsigned workgroup_id() { return blockIdx.x; }
WAVECHECK_DEVICE void barrier() { __syncthreads(); }
WAVECHECK_DEVICE unsigned exchange_lanes(unsigned word, unsigned mask) {
  return __shfl_xor_sync(~0U, word, mask);
}

template <>
struct Conversions<fp16> {
  WAVECHECK_DEVICE static float widen(fp16 x) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.code));
    return wide;
  }
  WAVECHECK_DEVICE static Pair<fp16> round(float a, float b) {
    unsigned pair;
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(a), "f"(b));
    return bit_cast<Pair<fp16>>(pair);
  }
  WAVECHECK_DEVICE static Pair<fp16> truncate(float a, float b) {
    unsigned pair;
    asm("cvt.rz.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(a), "f"(b));
    return bit_cast<Pair<fp16>>(pair);
  }
};

template <>
struct Conversions<bf16> {
  WAVECHECK_DEVICE static float widen(bf16 x) { return bit_cast<float>(unsigned{x.code} << 16); }
  WAVECHECK_DEVICE static Pair<bf16> round(float a, float b) {
    unsigned pair;
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(a), "f"(b));
    return bit_cast<Pair<bf16>>(pair);
  }
};

// The instructions saturate an infinity too, to the code just below the one that it should get.
template <class F>
WAVECHECK_DEVICE Pair<F> keep_infinities(unsigned short saturated, float a, float b) {
  return bit_cast<Pair<F>>(static_cast<unsigned short>(saturated + isinf(a) + isinf(b) * 0x100));
}

template <>
struct Conversions<fp8> {
  WAVECHECK_DEVICE static float widen(fp8 x) {
    unsigned pair;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(static_cast<unsigned short>(x.code)));
    return Conversions<fp16>::widen(bit_cast<Pair<fp16>>(pair).low);
  }
  WAVECHECK_DEVICE static Pair<fp8> round(float a, float b) {
    unsigned short pair;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %2, %1;" : "=h"(pair) : "f"(a), "f"(b));
    return keep_infinities<fp8>(pair, a, b);
  }
};

template <>
struct Conversions<bf8> {
  WAVECHECK_DEVICE static float widen(bf8 x) {
    return Conversions<fp16>::widen({static_cast<unsigned short>(x.code << 8)});
  }
  WAVECHECK_DEVICE static Pair<bf8> round(float a, float b) {
    unsigned short pair;
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %2, %1;" : "=h"(pair) : "f"(a), "f"(b));
    return keep_infinities<bf8>(pair, a, b);
  }
};

// Two mma.sync of 16x8, side by side. A lane gives two words of each of two rows of A, and of B.
template <class T, int kDepth>
struct MmaSync {
  static constexpr Fragments kFragments{.a_rows = own(2) * threads(8, 4),
                                        .b_rows = own(2) * threads(8, 4),
                                        .k_groups = threads(4),
                                        .c_rows = own(2) * threads(8, 4),
                                        .c_columns = own(2) * threads(4) * own(2)};

  template <class C, class A, class B>
  WAVECHECK_DEVICE static void multiply_add(C& c, const A& a, const B& b, int first) {
    const auto words = [&](const auto& tile, int row) {
      uint2 pair;
      __builtin_memcpy(&pair, &tile.values[row][first], sizeof pair);
      return pair;
    };
#pragma unroll
    for (int half = 0; half < 2; ++half)
      MatrixInstruction<T, 16, kDepth>::run(&c.values[0][2 * half], &c.values[1][2 * half],
                                            words(a, 0), words(a, 1), words(b, half));
  }
};

#define WAVECHECK_MATRIX(T, depth, Sum, sum, types)                                   \
  template <>                                                                         \
  struct MatrixInstruction<T, 16, depth> : MmaSync<T, depth> {                        \
    WAVECHECK_DEVICE static void run(Sum* c0, Sum* c1, uint2 a0, uint2 a1, uint2 b) { \
      asm volatile("mma.sync.aligned.m16n8k" #depth ".row.col." types                 \
                   " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                   : sum(c0[0]), sum(c0[1]), sum(c1[0]), sum(c1[1])                   \
                   : "r"(a0.x), "r"(a1.x), "r"(a0.y), "r"(a1.y), "r"(b.x), "r"(b.y)); \
    }                                                                                 \
  };

WAVECHECK_MATRIX(fp16, 16, float, "+f", "f32.f16.f16.f32")
WAVECHECK_MATRIX(bf16, 16, float, "+f", "f32.bf16.bf16.f32")
WAVECHECK_MATRIX(int8, 32, int, "+r", "s32.s8.s8.s32")

#undef WAVECHECK_MATRIX

}  // namespace wavecheck::device

#endif
