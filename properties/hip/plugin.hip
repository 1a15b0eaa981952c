// With plugin_total.hip, a library whose device code is linked from two files.
#include <hip/hip_runtime.h>

extern __device__ int total;
__device__ void add_to_total(int value);

static __global__ void add_kernel(int value) { add_to_total(value); }

extern "C" void add(int value) { add_kernel<<<2, 3>>>(value); }

extern "C" int sum() {
  int value = 0;
  return hipMemcpyFromSymbol(&value, HIP_SYMBOL(total), sizeof value) == hipSuccess ? value : -1;
}
