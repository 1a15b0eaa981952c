// What the headers of HIP 5.2 to 6.0 expect of the compiler and clang 22 no longer supplies.
#pragma once
#pragma clang system_header

#ifdef WAVECHECK_INLINE  // see hip_compat.h

#define __llvm_amdgcn_rcp_f16(x) __builtin_amdgcn_rcph(x)
#define __llvm_amdgcn_rcp_2f16(x) \
  (_Float16_2{__builtin_amdgcn_rcph(_Float16_2(x)[0]), __builtin_amdgcn_rcph(_Float16_2(x)[1])})

// The oldest headers take gfx1030 by its name for a target with waves of 32 lanes, and refuse any
// other size. HIP 7 accepts 64, so the name is hidden from them.
#if defined(__gfx1030__) && defined(WAVECHECK_WAVE64) && HIP_VERSION < 50600000
#define WAVECHECK_HIDES_GFX1030
#pragma push_macro("__gfx1030__")
#undef __gfx1030__
#endif

// In these headers threadIdx.x is an object, which neither printf nor std::min takes. They are
// renamed out of the way, but for the API's structs, and defined anew as plain unsigned values.
#ifndef __HIPCC_RTC__
#include <hip/hip_runtime_api.h>
#endif
#define threadIdx hip5_threadIdx
#define blockIdx hip5_blockIdx
#define blockDim hip5_blockDim
#define gridDim hip5_gridDim
#include <hip/hip_runtime.h>
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim

#define WAVECHECK_COORDINATES(name, query)                                         \
  struct Wavecheck_##name {                                                        \
    static WAVECHECK_INLINE unsigned get_x() { return query(0); }                  \
    static WAVECHECK_INLINE unsigned get_y() { return query(1); }                  \
    static WAVECHECK_INLINE unsigned get_z() { return query(2); }                  \
    __declspec(property(get = get_x)) unsigned x;                                  \
    __declspec(property(get = get_y)) unsigned y;                                  \
    __declspec(property(get = get_z)) unsigned z;                                  \
    WAVECHECK_INLINE operator dim3() const { return {get_x(), get_y(), get_z()}; } \
  };                                                                               \
  static constexpr Wavecheck_##name name{};
WAVECHECK_COORDINATES(threadIdx, __ockl_get_local_id)
WAVECHECK_COORDINATES(blockIdx, __ockl_get_group_id)
WAVECHECK_COORDINATES(blockDim, __ockl_get_local_size)
WAVECHECK_COORDINATES(gridDim, __ockl_get_num_groups)
#undef WAVECHECK_COORDINATES

#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR <= 5
// __syncthreads and __threadfence call this. It lives in hip.bc, which clang 22 does not link.
// It is not nodebug: with two such callers, clang 22 would then make invalid debug information.
#define WAVECHECK_FENCE(order)                                                     \
  (scope == __memory_scope_work_group ? __builtin_amdgcn_fence(order, "workgroup") \
   : scope == __memory_scope_device   ? __builtin_amdgcn_fence(order, "agent")     \
                                      : __builtin_amdgcn_fence(order, ""))
extern "C" __device__
    __attribute__((always_inline)) inline void __atomic_work_item_fence(__cl_mem_fence_flags,
                                                                        __memory_order order,
                                                                        __memory_scope scope) {
  if (order == __memory_order_acquire) {
    WAVECHECK_FENCE(__ATOMIC_ACQUIRE);
  } else if (order == __memory_order_release) {
    WAVECHECK_FENCE(__ATOMIC_RELEASE);
  } else {
    WAVECHECK_FENCE(__ATOMIC_SEQ_CST);
  }
}
#undef WAVECHECK_FENCE
#endif

// atomicInc and atomicDec call intrinsics that LLVM has removed.
WAVECHECK_INLINE unsigned wavecheck_atomic_inc(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
WAVECHECK_INLINE unsigned wavecheck_atomic_dec(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
#define atomicInc wavecheck_atomic_inc
#define atomicDec wavecheck_atomic_dec

#ifdef WAVECHECK_HIDES_GFX1030
#include <hip/amd_detail/hip_cooperative_groups_helper.h>  // the other header that tests the name
#pragma pop_macro("__gfx1030__")
#undef WAVECHECK_HIDES_GFX1030
#endif

#endif  // WAVECHECK_INLINE
