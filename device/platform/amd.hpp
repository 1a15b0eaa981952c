// AMD, through clang's builtins: a small kernel compiles fifteen times faster without
// hip_runtime.h.
#pragma once

#include "device/platform/hooks.hpp"

#define WAVECHECK_DEVICE __attribute__((device, always_inline)) inline
#ifdef __gfx1250__
// Clang 22 can select the wrong bank for the registers beyond these.
#define WAVECHECK_REGISTERS __attribute__((amdgpu_num_vgpr(256)))
#else
#define WAVECHECK_REGISTERS
#endif
#define WAVECHECK_GLOBAL(threads) \
  __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) WAVECHECK_REGISTERS
#define WAVECHECK_LDS __attribute__((shared))

namespace wavecheck::device {

// No predefined macro reveals -mwavefrontsize64. `wavecheck cc` defines this one; with another
// compiler, define it yourself.
#if defined(__GFX9__) || defined(WAVECHECK_WAVE64)
constexpr int kWaveSize = 64;
#else
constexpr int kWaveSize = 32;
#endif

#if defined(__gfx950__)
constexpr int kLdsBytes = 160 << 10, kLdsBanks = 64;
#elif defined(__gfx1250__)
constexpr int kLdsBytes = 320 << 10, kLdsBanks = 64;
#else
constexpr int kLdsBytes = 64 << 10, kLdsBanks = 32;
#endif

#ifdef __gfx942__
using fp8 = fp8_fnuz;
using bf8 = bf8_fnuz;
#else
using fp8 = fp8_ocp;
using bf8 = bf8_ocp;
#endif

template <class T, int kCount>
using Registers = T __attribute__((ext_vector_type(kCount)));

// What one instruction moves for a lane.
template <int kBytes>
using Words = Choose<(kBytes > 4), Registers<unsigned, (kBytes + 3) / 4>, Unsigned<kBytes>>;

WAVECHECK_DEVICE unsigned thread_id() { return __builtin_amdgcn_workitem_id_x(); }
WAVECHECK_DEVICE unsigned workgroup_id() { return __builtin_amdgcn_workgroup_id_x(); }

WAVECHECK_DEVICE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  // The fence asks for this wait too, but clang 22 drops that one at the head of a loop.
#ifdef __GFX12__
  asm volatile("s_wait_dscnt 0" ::: "memory");
#else
  asm volatile("s_waitcnt lgkmcnt(0)" ::: "memory");
#endif
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#if defined(__GFX10__) || defined(__GFX11__)
constexpr bool kPermutesWithinHalves = true;
#else
constexpr bool kPermutesWithinHalves = false;
#endif

// The word of the lane 32 above or below, in a wave of 64.
WAVECHECK_DEVICE unsigned exchange_halves(unsigned word) {
#ifdef __GFX11__
  return __builtin_amdgcn_permlane64(word);
#else
  unsigned other = 0;
#pragma unroll 1
  for (unsigned lane = 0; lane < kWaveSize; ++lane) {
    const auto sent = static_cast<unsigned>(
        __builtin_amdgcn_readlane(static_cast<int>(word), static_cast<int>(lane)));
    if ((thread_id() % kWaveSize ^ 32) == lane) other = sent;
  }
  return other;
#endif
}

// The word of the lane whose number differs from this one's by the bits of `mask`.
WAVECHECK_DEVICE unsigned exchange_lanes(unsigned word, unsigned mask) {
  if (kPermutesWithinHalves && (mask & 32) != 0) word = exchange_halves(word);
  const auto byte = static_cast<int>((thread_id() % kWaveSize ^ mask) * 4);
  return __builtin_amdgcn_ds_bpermute(byte, static_cast<int>(word));
}

template <class F, class Native>
struct NativeConversions {
  WAVECHECK_DEVICE static float widen(F x) { return bit_cast<Native>(x); }
  WAVECHECK_DEVICE static Pair<F> round(float a, float b) {
    return {bit_cast<F>(static_cast<Native>(a)), bit_cast<F>(static_cast<Native>(b))};
  }
};

template <>
struct Conversions<bf16> : NativeConversions<bf16, __bf16> {
  // By its bits: clang 22 would do arithmetic on widened __bf16 values in fp16, if the result is
  // rounded to that, although fp16 does not hold them.
  WAVECHECK_DEVICE static float widen(bf16 x) { return bit_cast<float>(unsigned{x.code} << 16); }
#if __clang_major__ < 19  // its cast truncates
  static void round(float, float) = delete;
#endif
};

template <>
struct Conversions<fp16> : NativeConversions<fp16, _Float16> {
  WAVECHECK_DEVICE static Pair<fp16> truncate(float a, float b) {
    return bit_cast<Pair<fp16>>(__builtin_amdgcn_cvt_pkrtz(a, b));
  }
};

#if defined(__gfx942__) || defined(__gfx950__) || defined(__GFX12__)

// The instructions do not saturate.
template <class F>
WAVECHECK_DEVICE float clamp_finite(float x) {
  return __builtin_isfinite(x) ? __builtin_amdgcn_fmed3f(x, -F::kLargest, F::kLargest) : x;
}

template <>
struct Conversions<fp8> {
  WAVECHECK_DEVICE static float widen(fp8 x) { return __builtin_amdgcn_cvt_f32_fp8(x.code, 0); }
  WAVECHECK_DEVICE static Pair<fp8> round(float a, float b) {
    return bit_cast<Pair<fp8>>(static_cast<unsigned short>(
        __builtin_amdgcn_cvt_pk_fp8_f32(clamp_finite<fp8>(a), clamp_finite<fp8>(b), 0, false)));
  }
};

template <>
struct Conversions<bf8> {
  WAVECHECK_DEVICE static float widen(bf8 x) { return __builtin_amdgcn_cvt_f32_bf8(x.code, 0); }
  WAVECHECK_DEVICE static Pair<bf8> round(float a, float b) {
    return bit_cast<Pair<bf8>>(static_cast<unsigned short>(
        __builtin_amdgcn_cvt_pk_bf8_f32(clamp_finite<bf8>(a), clamp_finite<bf8>(b), 0, false)));
  }
};

#endif

}  // namespace wavecheck::device
