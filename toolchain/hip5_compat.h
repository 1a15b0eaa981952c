// What the HIP 5.2 headers expect of the compiler and clang 22 no longer supplies.
// The build includes this before every source, and only when it found those headers.
#pragma once
#pragma clang system_header

// Under -nogpuinc, which leaves out clang's wrapper, the user wants none of the headers.
#ifdef __CLANG_HIP_RUNTIME_WRAPPER_H__

// No predefined macro reveals -mwavefrontsize64, so `wavecheck cc` defines one.
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__) && !defined(WAVECHECK_WAVE64)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#define __AMDGCN_WAVEFRONT_SIZE__ __AMDGCN_WAVEFRONT_SIZE

#define __llvm_amdgcn_rcp_f16(x) __builtin_amdgcn_rcph(x)
#define __llvm_amdgcn_rcp_2f16(x) \
  (_Float16_2{__builtin_amdgcn_rcph(_Float16_2(x)[0]), __builtin_amdgcn_rcph(_Float16_2(x)[1])})

// In these headers threadIdx.x is an object, which neither printf nor std::min takes. They are
// renamed out of the way, but for the API's structs, and defined anew as plain unsigned values.
#include <hip/hip_runtime_api.h>
#define threadIdx hip5_threadIdx
#define blockIdx hip5_blockIdx
#define blockDim hip5_blockDim
#define gridDim hip5_gridDim
#include <hip/hip_runtime.h>
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim

#define WAVECHECK_INLINE __device__ __attribute__((always_inline, nodebug)) inline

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

// __syncthreads and __threadfence call this. It lives in hip.bc, which clang 22 does not link.
#define WAVECHECK_FENCE(order)                                                     \
  (scope == __memory_scope_work_group ? __builtin_amdgcn_fence(order, "workgroup") \
   : scope == __memory_scope_device   ? __builtin_amdgcn_fence(order, "agent")     \
                                      : __builtin_amdgcn_fence(order, ""))
extern "C" WAVECHECK_INLINE void __atomic_work_item_fence(__cl_mem_fence_flags,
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

// atomicInc and atomicDec call intrinsics that LLVM has removed.
WAVECHECK_INLINE unsigned wavecheck_atomic_inc(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
WAVECHECK_INLINE unsigned wavecheck_atomic_dec(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
#define atomicInc wavecheck_atomic_inc
#define atomicDec wavecheck_atomic_dec

// At -O0 the library's versions keep a dead gfx9-only DPP branch, which gfx11 and later reject.
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__) && !defined(__OPTIMIZE__)
__device__ inline int wavecheck_count_in_block(bool predicate) {
  __shared__ int counter;
  if (threadIdx.x + threadIdx.y + threadIdx.z == 0) counter = 0;
  __syncthreads();
  if (predicate) atomicAdd(&counter, 1);
  __syncthreads();
  const int count = counter;
  __syncthreads();
  return count;
}
#define __syncthreads_count(predicate) wavecheck_count_in_block(predicate)
#define __syncthreads_or(predicate) int(wavecheck_count_in_block(predicate) != 0)
#define __syncthreads_and(predicate) int(wavecheck_count_in_block(!(predicate)) == 0)
#endif

#undef WAVECHECK_INLINE

#endif  // __CLANG_HIP_RUNTIME_WRAPPER_H__
