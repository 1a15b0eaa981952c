// Functions that Debian 12's device libraries lack or get wrong, or that clang 22 cannot compile
// from them or from a newer ROCm's. A function that the source defines is not taken from the
// libraries.
#pragma once
#pragma clang system_header

#ifdef WAVECHECK_INLINE  // see hip_compat.h

namespace wavecheck_gaps {

WAVECHECK_INLINE bool is_first_in_workgroup() {
  return (__builtin_amdgcn_workitem_id_x() | __builtin_amdgcn_workitem_id_y() |
          __builtin_amdgcn_workitem_id_z()) == 0;
}

WAVECHECK_INLINE void workgroup_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__device__ __attribute__((nodebug)) inline int workgroup_sum(int value) {
  static __attribute__((shared)) int counter;
  if (is_first_in_workgroup()) counter = 0;
  workgroup_barrier();
  __hip_atomic_fetch_add(&counter, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  workgroup_barrier();
  const int sum = counter;
  workgroup_barrier();
  return sum;
}

// Converts to nearest, and then steps to the neighbour if that went against `direction`, which is
// 1 for up, -1 for down and 0 for toward zero. `Exact` holds every value of both types.
template <class To, class Bits, class Exact, class From>
WAVECHECK_INLINE To convert(From value, int direction) {
  const To nearest = static_cast<To>(value);
  const Exact wanted = value < 0 ? -static_cast<Exact>(value) : static_cast<Exact>(value);
  const Exact got = static_cast<Exact>(value < 0 ? -nearest : nearest);
  const bool away_from_zero = direction == (value < 0 ? -1 : 1);
  const int step = away_from_zero ? (got < wanted ? 1 : 0) : (got > wanted ? -1 : 0);
  return __builtin_bit_cast(To, static_cast<Bits>(__builtin_bit_cast(Bits, nearest) + step));
}

// Defines a symbol under another C++ name, since HIP's versions declare it with different types.
#define WAVECHECK_SYMBOL(Result, symbol, parameters)                  \
  WAVECHECK_INLINE Result define##symbol parameters __asm__(#symbol); \
  WAVECHECK_INLINE Result define##symbol parameters

// The libraries' grid.sync() holds a ds_gws_barrier, which gfx12 lacks and ROCm avoids on gfx942.
// This one counts arrivals in the state that the runtime makes for a cooperative launch.
#if defined(__gfx942__) || defined(__gfx950__) || !(defined(__GFX9__) || defined(__GFX10__))
WAVECHECK_SYMBOL(void, __ockl_grid_sync, ()) {
  struct GridState {
    char for_several_devices[32];
    unsigned long arrivals;  // zero at the launch
    unsigned workgroups;
  };
  struct HiddenArguments {
    char earlier[88];
    GridState* grid_state;
  };
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  __builtin_amdgcn_s_barrier();
  if (is_first_in_workgroup()) {
    GridState* grid = ((const HiddenArguments*)__builtin_amdgcn_implicitarg_ptr())->grid_state;
    const unsigned long before =
        __hip_atomic_fetch_add(&grid->arrivals, 1, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT);
    const unsigned long all = (before / grid->workgroups + 1) * grid->workgroups;
    while (__hip_atomic_load(&grid->arrivals, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) < all)
      __builtin_amdgcn_s_sleep(1);
  }
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
}
#endif

// __syncthreads_count, _or and _and. At -O0 the libraries' versions keep a dead gfx9-only DPP
// branch, which later targets reject.
#if !defined(__GFX9__) && !defined(__OPTIMIZE__)
WAVECHECK_SYMBOL(int, __ockl_wgred_add_i32, (int value)) { return workgroup_sum(value); }
WAVECHECK_SYMBOL(int, __ockl_wgred_or_i32, (int flag)) { return workgroup_sum(flag != 0) != 0; }
WAVECHECK_SYMBOL(int, __ockl_wgred_and_i32, (int flag)) { return workgroup_sum(flag == 0) == 0; }
#endif

// malloc, free and new. The libraries cut small blocks from slabs, and use them again, so that no
// overrun or use after free shows. These ask the host for every block, as they do for large ones.
#ifndef WAVECHECK_LIBRARY_MALLOC
using HostcallResult = unsigned long __attribute__((ext_vector_type(2)));
__device__ HostcallResult hostcall(unsigned service, unsigned long, unsigned long, unsigned long,
                                   unsigned long, unsigned long, unsigned long, unsigned long,
                                   unsigned long) __asm__("__ockl_hostcall_preview");

// The third word tells wavecheck that this is no slab. ROCm ignores it.
WAVECHECK_INLINE unsigned long request_memory(unsigned long to_free, unsigned long bytes) {
  constexpr unsigned kMemoryService = 3;
  return hostcall(kMemoryService, to_free, bytes, 1, 0, 0, 0, 0, 0).x;
}

WAVECHECK_SYMBOL(unsigned long, __ockl_dm_alloc, (unsigned long bytes)) {
  return bytes != 0 ? request_memory(0, bytes) : 0;
}

WAVECHECK_SYMBOL(void, __ockl_dm_dealloc, (unsigned long address)) {
  if (address == 0) return;
  // This read makes a second free a use-after-free at its line.
  static_cast<void>(*reinterpret_cast<const volatile char*>(address) + 0);
  request_memory(address, 0);
}
#endif

// hsin and h2sin. Debian's version has its test for finite inputs reversed, and gives NaN for them.
using Half2 = _Float16 __attribute__((ext_vector_type(2)));
WAVECHECK_INLINE _Float16 half_sine(float x) { return static_cast<_Float16>(__ocml_sin_f32(x)); }
WAVECHECK_SYMBOL(_Float16, __ocml_sin_f16, (_Float16 x)) { return half_sine(x); }
WAVECHECK_SYMBOL(Half2, __ocml_sin_2f16, (Half2 x)) {
  return Half2{half_sine(x.x), half_sine(x.y)};
}

// wall_clock64
WAVECHECK_SYMBOL(unsigned long, __ockl_steadyctr_u64, ()) { return __builtin_readsteadycounter(); }

// __float2half_rz, __int2float_ru and the like.
#define WAVECHECK_CONVERSION(name, direction, To, Bits, From, Exact) \
  WAVECHECK_SYMBOL(To, name, (From value)) { return convert<To, Bits, Exact>(value, direction); }
#define WAVECHECK_CONVERSIONS(types, ...)                      \
  WAVECHECK_CONVERSION(__ocml_cvtrtp_##types, 1, __VA_ARGS__)  \
  WAVECHECK_CONVERSION(__ocml_cvtrtn_##types, -1, __VA_ARGS__) \
  WAVECHECK_CONVERSION(__ocml_cvtrtz_##types, 0, __VA_ARGS__)
WAVECHECK_CONVERSIONS(f16_f32, _Float16, unsigned short, float, float)
WAVECHECK_CONVERSIONS(f32_f64, float, unsigned, double, double)
WAVECHECK_CONVERSIONS(f32_s32, float, unsigned, int, double)
WAVECHECK_CONVERSIONS(f32_u32, float, unsigned, unsigned, double)
WAVECHECK_CONVERSIONS(f32_s64, float, unsigned, long, __int128)
WAVECHECK_CONVERSIONS(f32_u64, float, unsigned, unsigned long, __int128)
WAVECHECK_CONVERSIONS(f64_s64, double, unsigned long, long, __int128)
WAVECHECK_CONVERSIONS(f64_u64, double, unsigned long, unsigned long, __int128)
#undef WAVECHECK_CONVERSIONS
#undef WAVECHECK_CONVERSION
#undef WAVECHECK_SYMBOL

}  // namespace wavecheck_gaps

#endif  // WAVECHECK_INLINE
