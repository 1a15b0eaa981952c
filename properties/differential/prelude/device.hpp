// The language of generated kernels, on the GPU. host.hpp says what each word means.
#pragma once

#define ON_DEVICE __attribute__((device))

#define KERNEL(name)                                                                           \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(THREADS, THREADS))) void name( \
      const char* __restrict in, char* __restrict out)
#define BEGIN                                          \
  const u32 group = __builtin_amdgcn_workgroup_id_x(); \
  const u32 thread = __builtin_amdgcn_workitem_id_x(); \
  const u32 item = group * THREADS + thread;           \
  Ballast ballast;

// Holds most of gfx1250's first bank of registers, so that the kernel's values lie in two.
struct Ballast {
#ifdef FILL_FIRST_BANK
  u32 __attribute__((ext_vector_type(16))) blocks[15];

  ON_DEVICE __attribute__((always_inline)) Ballast() {
#pragma unroll
    for (auto& block : blocks) asm volatile("" : "=v"(block));
  }
  ON_DEVICE __attribute__((always_inline)) ~Ballast() {
#pragma unroll
    for (auto& block : blocks) asm volatile("" : : "v"(block));
  }
#endif
};

#define EACH(...) {__VA_ARGS__}
#define VARIABLE(T, name) T name = {}
#define ARRAY(T, name, size) T name[size] = {}
#define V(name) name
#define SHARED __attribute__((shared))
#define BARRIER                                          \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
  __builtin_amdgcn_s_barrier();                          \
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")

// The compiler drops this where it knows that the instruction before has flushed.
#define FLUSHED(...) __builtin_elementwise_canonicalize(__VA_ARGS__)

#define MINIMUM __builtin_elementwise_minimum
#define MAXIMUM __builtin_elementwise_maximum
// LLVM 22 forgets to quieten signalling NaNs when it makes v_min3 or v_max3 of two of these.
#define QUIET __builtin_elementwise_canonicalize
#define MINIMUM_NUMBER(a, b) __builtin_elementwise_minimumnum(QUIET(a), QUIET(b))
#define MAXIMUM_NUMBER(a, b) __builtin_elementwise_maximumnum(QUIET(a), QUIET(b))
#define FMA __builtin_elementwise_fma

FUNCTION f16 scale(f16 x, i32 exponent) { return __builtin_ldexpf16(x, exponent); }
FUNCTION f32 scale(f32 x, i32 exponent) { return __builtin_ldexpf(x, exponent); }
FUNCTION f64 scale(f64 x, i32 exponent) { return __builtin_ldexp(x, exponent); }

#define PULL(lane, word) (u32) __builtin_amdgcn_ds_bpermute((lane) % WAVE * 4, word)
#define PUSH(lane, word) (u32) __builtin_amdgcn_ds_permute((lane) % WAVE * 4, word)
#if WAVE == 64 && (defined(__GFX10__) || defined(__GFX11__))
// Here those two stay within their half of the wave.
FUNCTION u32 from_other_half(u32 word, u32 thread) {
#ifdef __GFX11__
  return __builtin_amdgcn_permlane64(word);
#else
  u32 other = 0;
  for (u32 lane = 0; lane < WAVE; ++lane) {
    const u32 sent = __builtin_amdgcn_readlane(word, lane);
    if ((thread % WAVE ^ 32) == lane) other = sent;
  }
  return other;
#endif
}
FUNCTION u32 shuffle(u32 word, u32 thread, u32 lane) {
  const u32 near = PULL(lane, word), far = PULL(lane, from_other_half(word, thread));
  return (lane ^ thread) & 32 ? far : near;
}
#define SHUFFLE(lane) shuffle(sent, thread, lane)
#define PUSH_XOR(mask) PUSH(thread ^ (mask), (mask) & 32 ? from_other_half(sent, thread) : sent)
#else
#define SHUFFLE(lane) PULL(lane, sent)
#define PUSH_XOR(mask) PUSH(thread ^ (mask), sent)
#endif
#define SWIZZLE(pattern) (u32) __builtin_amdgcn_ds_swizzle(sent, pattern)
#define READ_LANE(lane) (u32) __builtin_amdgcn_readlane(sent, (lane) % WAVE)
#define READ_FIRST_LANE (u32) __builtin_amdgcn_readfirstlane(sent)
#define WAVE_MAXIMUM __builtin_amdgcn_wave_reduce_max_u32(sent, 0)
#define DPP(old, control, rows, banks, zero) \
  (u32) __builtin_amdgcn_update_dpp((u32)(old), sent, control, rows, banks, zero)
#if WAVE == 64
#define BALLOT __builtin_amdgcn_ballot_w64(sent & 1)
#define LANES_BELOW(mask) \
  __builtin_amdgcn_mbcnt_hi((u64)(mask) >> 32, __builtin_amdgcn_mbcnt_lo(mask, 0))
#else
#define BALLOT (u64) __builtin_amdgcn_ballot_w32(sent & 1)
#define LANES_BELOW(mask) __builtin_amdgcn_mbcnt_lo(mask, 0)
#endif
#ifndef __GFX9__
#define DPP8(choices) (u32) __builtin_amdgcn_mov_dpp8(sent, choices)
#define ROW_PERMUTE(x, low, high) \
  (u32) __builtin_amdgcn_permlane##x##16(0, sent, low, high, false, false)
#endif
