// All that kernels know of the compiler and the hardware. It uses builtins, and no header: a small
// kernel compiles fifteen times faster without hip_runtime.h.
#pragma once

#define WAVECHECK_DEVICE __attribute__((device, always_inline)) inline

// Starts the definition of a kernel that is launched with exactly `threads` threads a workgroup.
#define WAVECHECK_KERNEL(threads) \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) void

namespace wavecheck::device {

// Named as a config's dtype is.
using fp64 = double;
using fp32 = float;
using fp16 = _Float16;
using bf16 = __bf16;
using int32 = int;
using int8 = signed char;

WAVECHECK_DEVICE unsigned thread_id() { return __builtin_amdgcn_workitem_id_x(); }
WAVECHECK_DEVICE unsigned workgroup_id() { return __builtin_amdgcn_workgroup_id_x(); }

// The value that no other lies below.
template <class T>
WAVECHECK_DEVICE T lowest() {
  return static_cast<T>(-__builtin_inff());
}
template <>
WAVECHECK_DEVICE int32 lowest() {
  return -0x7fffffff - 1;
}
template <>
WAVECHECK_DEVICE int8 lowest() {
  return -0x80;
}

template <class T>
WAVECHECK_DEVICE bool is_nan(T value) {
  return __builtin_isunordered(static_cast<float>(value), 0.0F);
}

}  // namespace wavecheck::device
