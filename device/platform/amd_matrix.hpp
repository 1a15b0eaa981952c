// MFMA and WMMA. An instruction gives a lane runs of one column of its result. B is passed for A
// and A for B, so a lane gets runs of one row of C, which it can store as vectors.
#pragma once

#include "device/platform/amd.hpp"

namespace wavecheck::device {

#if defined(__GFX11__)
constexpr int kResultRun = 1;
constexpr bool kLaneHoldsAllOfK = true;
#elif defined(__GFX12__)
constexpr int kResultRun = 8;
constexpr bool kLaneHoldsAllOfK = false;
#else
constexpr int kResultRun = 4;
constexpr bool kLaneHoldsAllOfK = false;
#endif

// Adjacent values of a lane, as whichever type a builtin takes them in.
template <class T, int kCount>
struct Operand {
  const T* values;

  template <class Taken>
  WAVECHECK_DEVICE operator Taken() const {
    static_assert(sizeof(Taken) == sizeof(T) * kCount);
    Taken taken;
    __builtin_memcpy(&taken, values, sizeof taken);
    return taken;
  }
};

template <class T, int kSide, int kDepth>
struct AmdMatrixInstruction {
  static constexpr int kGroups = kWaveSize / kSide;
  static constexpr Fragments kFragments{
      .a_rows = threads(kSide),
      .b_rows = threads(kSide),
      .k_groups = threads(kLaneHoldsAllOfK ? 1 : kGroups, kSide),
      .c_rows = threads(kSide),
      .c_columns = own(kSide / kGroups / kResultRun) * threads(kGroups, kSide) * own(kResultRun)};

  template <class C, class A, class B>
  WAVECHECK_DEVICE static void multiply_add(C& c, const A& a, const B& b, int first) {
    using Factor = Operand<T, kDepth / kFragments.k_groups.length()>;
    const auto sums = MatrixInstruction<T, kSide, kDepth>::run(
        Factor{&b.values[0][first]}, Factor{&a.values[0][first]},
        Operand<typename C::Element, C::kColumns>{c.values[0]});
    __builtin_memcpy(c.values, &sums, sizeof sums);
  }
};

// The last argument is the builtin's call on x, y and z, for x * y + z.
#define WAVECHECK_MATRIX(T, side, depth, call)                                                   \
  template <>                                                                                    \
  struct MatrixInstruction<T, side, depth> : AmdMatrixInstruction<T, side, depth> {              \
    WAVECHECK_DEVICE static auto run(auto x, auto y, auto z) { return __builtin_amdgcn_##call; } \
  };

#ifdef __GFX9__
WAVECHECK_MATRIX(fp32, 32, 2, mfma_f32_32x32x2f32(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(fp32, 16, 4, mfma_f32_16x16x4f32(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(fp16, 32, 8, mfma_f32_32x32x8f16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(fp16, 16, 16, mfma_f32_16x16x16f16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf16, 32, 8, mfma_f32_32x32x8bf16_1k(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf16, 16, 16, mfma_f32_16x16x16bf16_1k(x, y, z, 0, 0, 0))
#endif

#ifdef __gfx90a__
WAVECHECK_MATRIX(bf16, 32, 4, mfma_f32_32x32x4bf16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf16, 16, 8, mfma_f32_16x16x8bf16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 32, 8, mfma_i32_32x32x8i8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 16, 16, mfma_i32_16x16x16i8(x, y, z, 0, 0, 0))
#endif

#if defined(__gfx942__) || defined(__gfx950__)
WAVECHECK_MATRIX(fp8, 32, 16, mfma_f32_32x32x16_fp8_fp8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(fp8, 16, 32, mfma_f32_16x16x32_fp8_fp8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf8, 32, 16, mfma_f32_32x32x16_bf8_bf8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf8, 16, 32, mfma_f32_16x16x32_bf8_bf8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 32, 16, mfma_i32_32x32x16_i8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 16, 32, mfma_i32_16x16x32_i8(x, y, z, 0, 0, 0))
#endif

#ifdef __gfx950__
WAVECHECK_MATRIX(fp16, 32, 16, mfma_f32_32x32x16_f16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(fp16, 16, 32, mfma_f32_16x16x32_f16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf16, 32, 16, mfma_f32_32x32x16_bf16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf16, 16, 32, mfma_f32_16x16x32_bf16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 32, 32, mfma_i32_32x32x32_i8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 16, 64, mfma_i32_16x16x64_i8(x, y, z, 0, 0, 0))
#endif

#ifdef __GFX11__
WAVECHECK_MATRIX(fp16, 16, 16, wmma_f32_16x16x16_f16_w32(x, y, z))
WAVECHECK_MATRIX(bf16, 16, 16, wmma_f32_16x16x16_bf16_w32(x, y, z))
WAVECHECK_MATRIX(int8, 16, 16, wmma_i32_16x16x16_iu8_w32(true, x, true, y, z, false))
#endif

#if defined(__gfx1200__) || defined(__gfx1201__)
WAVECHECK_MATRIX(fp16, 16, 16, wmma_f32_16x16x16_f16_w32_gfx12(x, y, z))
WAVECHECK_MATRIX(bf16, 16, 16, wmma_f32_16x16x16_bf16_w32_gfx12(x, y, z))
WAVECHECK_MATRIX(fp8, 16, 16, wmma_f32_16x16x16_fp8_fp8_w32_gfx12(x, y, z))
WAVECHECK_MATRIX(bf8, 16, 16, wmma_f32_16x16x16_bf8_bf8_w32_gfx12(x, y, z))
WAVECHECK_MATRIX(int8, 16, 16, wmma_i32_16x16x16_iu8_w32_gfx12(true, x, true, y, z, false))
#endif

#ifdef __gfx1250__
WAVECHECK_MATRIX(fp32, 16, 4, wmma_f32_16x16x4_f32(false, x, false, y, 0, z, false, false))
WAVECHECK_MATRIX(fp16, 16, 32, wmma_f32_16x16x32_f16(false, x, false, y, 0, z, false, false))
WAVECHECK_MATRIX(bf16, 16, 32, wmma_f32_16x16x32_bf16(false, x, false, y, 0, z, false, false))
WAVECHECK_MATRIX(fp8, 16, 64, wmma_f32_16x16x64_fp8_fp8(x, y, 0, z, false, false))
WAVECHECK_MATRIX(bf8, 16, 64, wmma_f32_16x16x64_bf8_bf8(x, y, 0, z, false, false))
// This builtin checks its own arguments, and converts none.
using Ints8 = Registers<int, 8>;
WAVECHECK_MATRIX(int8, 16, 64,
                 wmma_i32_16x16x64_iu8(true, Ints8(x), true, Ints8(y), Ints8(z), false, false))
#endif

#undef WAVECHECK_MATRIX

}  // namespace wavecheck::device
