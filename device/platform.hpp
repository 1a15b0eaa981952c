// All that kernels know of the compiler and the hardware. The rest of device/ builds unchanged with
// clang for AMD and with `nvcc -std=c++20 --expt-relaxed-constexpr` for NVIDIA.
//
// A platform gives kWaveSize, kLdsBytes, kLdsBanks, fp8 and bf8, Words, thread_id, workgroup_id,
// barrier and exchange_lanes, and what it has of Conversions and MatrixInstruction.
#pragma once

#ifdef __NVCC__
#include "device/platform/nvidia.hpp"
#else
#include "device/platform/amd.hpp"
#include "device/platform/amd_matrix.hpp"
#include "device/platform/amd_tdm.hpp"
#endif

// The host's pass does not know the target, so it must not instantiate a kernel.
#if defined(__HIP_DEVICE_COMPILE__) || defined(__CUDA_ARCH__)
#define WAVECHECK_ON_DEVICE(...) __VA_ARGS__
#else
#define WAVECHECK_ON_DEVICE(...)
#endif

// Defines the kernel `name`, which hands its one argument to a function of this library and is
// launched with exactly `threads` threads in a workgroup:
//
//   WAVECHECK_KERNEL(pool_halves, 64, PoolArguments, pool<fp16, fp16, PoolConfig{...}>)
#define WAVECHECK_KERNEL(name, threads, Arguments, ...)                                          \
  extern "C" WAVECHECK_GLOBAL(threads) void name(const wavecheck::device::Arguments arguments) { \
    using namespace wavecheck::device;                                                           \
    WAVECHECK_ON_DEVICE(__VA_ARGS__(arguments));                                                 \
  }
