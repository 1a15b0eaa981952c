// For test kernels that are compiled without HIP's headers.
#pragma once

#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device, always_inline)) inline
#define SHARED __attribute__((shared))

DEVICE int thread() { return int(__builtin_amdgcn_workitem_id_x()); }
DEVICE int block() { return int(__builtin_amdgcn_workgroup_id_x()); }
DEVICE void sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
// Keeps the compiler from moving, merging or dropping what gives this value.
DEVICE int kept(int value) {
  asm volatile("" : "+v"(value)::"memory");
  return value;
}
