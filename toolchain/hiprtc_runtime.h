// What a hipRTC program can use without including anything. As in ROCm, that is HIP's device API
// and none of the C and C++ libraries, whose names such programs often define themselves.
#pragma once
#pragma clang system_header

#ifdef __HIPCC_RTC__

#define WAVECHECK_HIP_FROM(major, minor) \
  (HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= (major) * 100 + (minor))

// Under __HIPCC_RTC__ HIP's headers do not include what they need, so this order matters.
// clang-format off
#include <hip/hip_runtime.h>
#if WAVECHECK_HIP_FROM(5, 5)
#include <hip/hip_bfloat16.h>
#endif
#include <hip/amd_detail/device_library_decls.h>
#if WAVECHECK_HIP_FROM(6, 1)
#include <hip/amd_detail/hip_assert.h>
#endif
#if WAVECHECK_HIP_FROM(6, 0)
#include <hip/library_types.h>
#include <hip/driver_types.h>
#include <hip/surface_types.h>
#include <hip/amd_detail/amd_channel_descriptor.h>
#include <hip/texture_types.h>
#include <hip/amd_detail/ockl_image.h>
#include <hip/amd_detail/texture_fetch_functions.h>
#include <hip/amd_detail/texture_indirect_functions.h>
#include <hip/amd_detail/amd_surface_functions.h>
#include <hip/amd_detail/amd_hip_complex.h>
#include <hip/amd_detail/amd_hip_math_constants.h>
#endif
#include <hip/amd_detail/math_fwd.h>
#if !WAVECHECK_HIP_FROM(6, 2)
#include <hip/amd_detail/amd_device_functions.h>
#endif
#include <hip/amd_detail/amd_warp_functions.h>
#include <hip/amd_detail/amd_device_functions.h>
#if WAVECHECK_HIP_FROM(6, 2)
#include <hip/amd_detail/amd_warp_sync_functions.h>
#endif
#if WAVECHECK_HIP_FROM(5, 5)
#include <hip/amd_detail/hip_cooperative_groups_helper.h>
#include <hip/amd_detail/amd_hip_cooperative_groups.h>
#endif
#if WAVECHECK_HIP_FROM(7, 0) && __has_include(<hip/amd_detail/amd_hip_cooperative_groups_reduce.h>)
#include <hip/amd_detail/amd_hip_cooperative_groups_reduce.h>
#endif
#if WAVECHECK_HIP_FROM(7, 0) && __has_include(<hip/amd_detail/amd_hip_cooperative_groups_scan.h>)
#include <hip/amd_detail/amd_hip_cooperative_groups_scan.h>
#endif
#include <hip/amd_detail/amd_hip_unsafe_atomics.h>
// hip5_compat.h's replacements must not rename the functions that they replace.
#pragma push_macro("atomicInc")
#pragma push_macro("atomicDec")
#undef atomicInc
#undef atomicDec
#include <hip/amd_detail/amd_hip_atomic.h>
#pragma pop_macro("atomicInc")
#pragma pop_macro("atomicDec")
#include <hip/amd_detail/hip_fp16_math_fwd.h>
#include <hip/amd_detail/amd_hip_fp16.h>
#include <hip/amd_detail/amd_math_functions.h>
#if WAVECHECK_HIP_FROM(7, 0)
#include <hip/amd_detail/amd_hip_bf16.h>
#if __has_include(<hip/amd_detail/amd_hip_mx_common.h>)
#include <hip/amd_detail/amd_hip_ocp_types.h>
#include <hip/amd_detail/amd_hip_mx_common.h>
#endif
#include <hip/amd_detail/amd_hip_fp8.h>
#endif
// clang-format on
#undef WAVECHECK_HIP_FROM

#if !__HIP_NO_STD_DEFS__
#if __HIPRTC_PTRDIFF_T_IS_LONG_LONG__
using ptrdiff_t = long long;
#else
using ptrdiff_t = __PTRDIFF_TYPE__;
#endif
using clock_t = long;
namespace std {
using ::clock_t;
using ::ptrdiff_t;
}  // namespace std
#endif

#endif  // __HIPCC_RTC__
