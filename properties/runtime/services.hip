// Kernels that need HIP's headers and the device libraries.
#include <hip/hip_runtime.h>

#include <cassert>

extern "C" __global__ void greet(const char* name, int* length) {
  *length = printf("%s %u.%u %.1f, in a line that takes more than one packet\n", name,
                   static_cast<unsigned>(blockIdx.x), static_cast<unsigned>(threadIdx.x), 0.5);
}

extern "C" __global__ void insist(int value) { assert(value == 1); }

extern "C" __global__ void allocate(unsigned long* out, unsigned long bytes) {
  *out = __ockl_dm_alloc(bytes);
}

extern "C" __global__ void describe_grid(unsigned* out) {
  atomicAdd(out, 1);  // at: atomic
  out[1] = gridDim.x;
  out[2] = gridDim.y;
}

__attribute__((managed)) int shared_with_host;

extern "C" __global__ void double_it() { shared_with_host *= 2; }
