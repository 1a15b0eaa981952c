// A translation unit of tail.hip's program whose code object is never loaded.
#include <hip/hip_runtime.h>

__global__ void never_launched(int* out) {
  out[threadIdx.x] = 3;  // never launched
}
