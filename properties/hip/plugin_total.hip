#include <hip/hip_runtime.h>

__device__ int total = 100;

__device__ __attribute__((noinline)) void add_to_total(int value) { atomicAdd(&total, value); }
