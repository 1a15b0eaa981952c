// Included before every source that is built with HIP's headers. It supplies what those headers and
// the device libraries expect of the compiler that they were released with.
#pragma once
#pragma clang system_header

// Under -nogpuinc, which leaves out clang's wrapper, the user wants none of the headers.
#ifdef __CLANG_HIP_RUNTIME_WRAPPER_H__

// No predefined macro reveals -mwavefrontsize64, so `wavecheck cc` defines one.
#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__) && !defined(WAVECHECK_WAVE64)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif
#ifndef __AMDGCN_WAVEFRONT_SIZE__
#define __AMDGCN_WAVEFRONT_SIZE__ __AMDGCN_WAVEFRONT_SIZE
#endif

// Without debug information of their own, these functions are located at the user's call.
#define WAVECHECK_INLINE __device__ __attribute__((always_inline, nodebug)) inline

#ifdef __HIP_DEVICE_COMPILE__
#include "device_library_gaps.h"
#endif

#include <hip/hip_version.h>
#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR < 601
#include "hip5_compat.h"
#endif

#undef WAVECHECK_INLINE

#endif  // __CLANG_HIP_RUNTIME_WRAPPER_H__
