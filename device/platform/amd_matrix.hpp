// MFMA and WMMA. An instruction gives a lane runs of one column of its result. B is passed for A
// and A for B, so a lane gets runs of one row of C, which it can store as vectors. The sparse
// instructions cannot do so, since only their first factor may be sparse.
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
  // In a wave of 64 lanes, gfx12 gives the second half of each run to the lane 32 above.
  static constexpr Axis kResultRuns = kGroups * kResultRun > kSide
                                          ? threads(2, kSide) * threads(2, 32) * own(kResultRun / 2)
                                          : own(kSide / kGroups / kResultRun) *
                                                threads(kGroups, kSide) * own(kResultRun);
  static constexpr Fragments kFragments{.a_rows = threads(kSide),
                                        .b_rows = threads(kSide),
                                        .k_groups = threads(kLaneHoldsAllOfK ? 1 : kGroups, kSide),
                                        .c_rows = threads(kSide),
                                        .c_columns = kResultRuns};

  template <class C, class A, class B>
  WAVECHECK_DEVICE static void multiply_add(C& c, const A& a, const B& b, int first) {
    using Factor = Operand<T, kDepth / kFragments.k_groups.length()>;
    const auto sums = MatrixInstruction<T, kSide, kDepth>::run(
        Factor{&b.values[0][first]}, Factor{&a.values[0][first]},
        Operand<typename C::Element, C::kColumns>{c.values[0]});
    __builtin_memcpy(c.values, &sums, sizeof sums);
  }
};

template <class T>
WAVECHECK_DEVICE bool is_zero(T x) {
  if constexpr (Small<T>)
    return x.code == 0 || (x.code == T::kSignBit && T::kSpecials != Specials::fnuz);
  else
    return x == 0;
}

template <class T, int kSide, int kDepth>
struct AmdSparseInstruction {
  using Dense = AmdMatrixInstruction<T, kSide, kDepth>;
  static constexpr int kPerLane = kDepth / Dense::kGroups;
  static constexpr Fragments kFragments{.a_rows = threads(kSide),
                                        .b_rows = threads(kSide),
                                        .k_groups = threads(Dense::kGroups, kSide),
                                        .c_rows = Dense::kResultRuns,
                                        .c_columns = threads(kSide)};

  // Keeps two of the four, among them all that are not zero. Returns their places, which must
  // rise, in two bits each.
  WAVECHECK_DEVICE static unsigned compress(const T* four, T* kept) {
    const unsigned low = !is_zero(four[0]) ? 0 : !is_zero(four[1]) ? 1 : 2;
    const unsigned high = low < 1 && !is_zero(four[1]) ? 1 : low < 2 && !is_zero(four[2]) ? 2 : 3;
    kept[0] = low == 0 ? four[0] : low == 1 ? four[1] : four[2];
    kept[1] = high == 1 ? four[1] : high == 2 ? four[2] : four[3];
    return low | high << 2;
  }

  template <class C, class A, class B>
  WAVECHECK_DEVICE static void multiply_add(C& c, const A& a, const B& b, int first) {
    T kept[kPerLane / 2];
    unsigned places = 0;
#pragma unroll
    for (int k = 0; k < kPerLane; k += 4)
      places |= compress(&a.values[0][first + k], &kept[k / 2]) << k;
    const auto sums = MatrixInstruction<T, kSide, kDepth, true>::run(
        Operand<T, kPerLane / 2>{kept}, Operand<T, kPerLane>{&b.values[0][first]},
        Operand<typename C::Element, C::kRows>{c.values[0]}, static_cast<int>(places));
    __builtin_memcpy(c.values, &sums, sizeof sums);
  }
};

// The last argument is the builtin's call on x, y and z, for x * y + z, and on the indices i.
#define WAVECHECK_MATRIX(T, side, depth, call)                                                   \
  template <>                                                                                    \
  struct MatrixInstruction<T, side, depth> : AmdMatrixInstruction<T, side, depth> {              \
    WAVECHECK_DEVICE static auto run(auto x, auto y, auto z) { return __builtin_amdgcn_##call; } \
  };
#define WAVECHECK_SPARSE(T, side, depth, call)                                            \
  template <>                                                                             \
  struct MatrixInstruction<T, side, depth, true> : AmdSparseInstruction<T, side, depth> { \
    WAVECHECK_DEVICE static auto run(auto x, auto y, auto z, int i) {                     \
      return __builtin_amdgcn_##call;                                                     \
    }                                                                                     \
  };

#if defined(__gfx942__) || defined(__gfx950__) || defined(__gfx9_4_generic__)
#define WAVECHECK_CDNA 3
#elif defined(__gfx90a__)
#define WAVECHECK_CDNA 2
#elif defined(__gfx908__)
#define WAVECHECK_CDNA 1
#else
#define WAVECHECK_CDNA 0
#endif

#if WAVECHECK_CDNA >= 1
WAVECHECK_MATRIX(fp32, 32, 2, mfma_f32_32x32x2f32(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(fp32, 16, 4, mfma_f32_16x16x4f32(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(fp16, 32, 8, mfma_f32_32x32x8f16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(fp16, 16, 16, mfma_f32_16x16x16f16(x, y, z, 0, 0, 0))
#endif

#if WAVECHECK_CDNA >= 2
WAVECHECK_MATRIX(bf16, 32, 8, mfma_f32_32x32x8bf16_1k(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf16, 16, 16, mfma_f32_16x16x16bf16_1k(x, y, z, 0, 0, 0))
#endif

#if WAVECHECK_CDNA == 1 || WAVECHECK_CDNA == 2
WAVECHECK_MATRIX(bf16, 32, 4, mfma_f32_32x32x4bf16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf16, 16, 8, mfma_f32_16x16x8bf16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 32, 8, mfma_i32_32x32x8i8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 16, 16, mfma_i32_16x16x16i8(x, y, z, 0, 0, 0))
#endif

#if WAVECHECK_CDNA == 3
WAVECHECK_MATRIX(int8, 32, 16, mfma_i32_32x32x16_i8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 16, 32, mfma_i32_16x16x32_i8(x, y, z, 0, 0, 0))
WAVECHECK_SPARSE(fp16, 32, 16, smfmac_f32_32x32x16_f16(x, y, z, i, 0, 0))
WAVECHECK_SPARSE(fp16, 16, 32, smfmac_f32_16x16x32_f16(x, y, z, i, 0, 0))
WAVECHECK_SPARSE(bf16, 32, 16, smfmac_f32_32x32x16_bf16(x, y, z, i, 0, 0))
WAVECHECK_SPARSE(bf16, 16, 32, smfmac_f32_16x16x32_bf16(x, y, z, i, 0, 0))
WAVECHECK_SPARSE(int8, 32, 32, smfmac_i32_32x32x32_i8(x, y, z, i, 0, 0))
WAVECHECK_SPARSE(int8, 16, 64, smfmac_i32_16x16x64_i8(x, y, z, i, 0, 0))
#endif

#if defined(__gfx942__) || defined(__gfx950__)
WAVECHECK_MATRIX(fp8, 32, 16, mfma_f32_32x32x16_fp8_fp8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(fp8, 16, 32, mfma_f32_16x16x32_fp8_fp8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf8, 32, 16, mfma_f32_32x32x16_bf8_bf8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf8, 16, 32, mfma_f32_16x16x32_bf8_bf8(x, y, z, 0, 0, 0))
WAVECHECK_SPARSE(fp8, 32, 32, smfmac_f32_32x32x32_fp8_fp8(x, y, z, i, 0, 0))
WAVECHECK_SPARSE(fp8, 16, 64, smfmac_f32_16x16x64_fp8_fp8(x, y, z, i, 0, 0))
WAVECHECK_SPARSE(bf8, 32, 32, smfmac_f32_32x32x32_bf8_bf8(x, y, z, i, 0, 0))
WAVECHECK_SPARSE(bf8, 16, 64, smfmac_f32_16x16x64_bf8_bf8(x, y, z, i, 0, 0))
#endif

#ifdef __gfx950__
WAVECHECK_MATRIX(fp16, 32, 16, mfma_f32_32x32x16_f16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(fp16, 16, 32, mfma_f32_16x16x32_f16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf16, 32, 16, mfma_f32_32x32x16_bf16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(bf16, 16, 32, mfma_f32_16x16x32_bf16(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 32, 32, mfma_i32_32x32x32_i8(x, y, z, 0, 0, 0))
WAVECHECK_MATRIX(int8, 16, 64, mfma_i32_16x16x64_i8(x, y, z, 0, 0, 0))
#endif

// RDNA's builtins have the size of the wave, w, in their names.
#ifdef __GFX11__
#define WAVECHECK_RDNA(w)                                             \
  WAVECHECK_MATRIX(fp16, 16, 16, wmma_f32_16x16x16_f16_##w(x, y, z))  \
  WAVECHECK_MATRIX(bf16, 16, 16, wmma_f32_16x16x16_bf16_##w(x, y, z)) \
  WAVECHECK_MATRIX(int8, 16, 16, wmma_i32_16x16x16_iu8_##w(true, x, true, y, z, false))
#elif defined(__gfx1200__) || defined(__gfx1201__) || defined(__gfx12_generic__)
#define WAVECHECK_RDNA(w)                                                                       \
  WAVECHECK_MATRIX(fp16, 16, 16, wmma_f32_16x16x16_f16_##w##_gfx12(x, y, z))                    \
  WAVECHECK_MATRIX(bf16, 16, 16, wmma_f32_16x16x16_bf16_##w##_gfx12(x, y, z))                   \
  WAVECHECK_MATRIX(fp8, 16, 16, wmma_f32_16x16x16_fp8_fp8_##w##_gfx12(x, y, z))                 \
  WAVECHECK_MATRIX(bf8, 16, 16, wmma_f32_16x16x16_bf8_bf8_##w##_gfx12(x, y, z))                 \
  WAVECHECK_MATRIX(int8, 16, 16, wmma_i32_16x16x16_iu8_##w##_gfx12(true, x, true, y, z, false)) \
  WAVECHECK_SPARSE(fp16, 16, 32, swmmac_f32_16x16x32_f16_##w(x, y, z, i))                       \
  WAVECHECK_SPARSE(bf16, 16, 32, swmmac_f32_16x16x32_bf16_##w(x, y, z, i))                      \
  WAVECHECK_SPARSE(fp8, 16, 32, swmmac_f32_16x16x32_fp8_fp8_##w(x, y, z, i))                    \
  WAVECHECK_SPARSE(bf8, 16, 32, swmmac_f32_16x16x32_bf8_bf8_##w(x, y, z, i))                    \
  WAVECHECK_SPARSE(int8, 16, 32, swmmac_i32_16x16x32_iu8_##w(true, x, true, y, z, i, false))
#else
#define WAVECHECK_RDNA(w)
#endif

#ifdef WAVECHECK_WAVE64
WAVECHECK_RDNA(w64)
#else
WAVECHECK_RDNA(w32)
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

#undef WAVECHECK_CDNA
#undef WAVECHECK_MATRIX
#undef WAVECHECK_RDNA
#undef WAVECHECK_SPARSE

}  // namespace wavecheck::device
