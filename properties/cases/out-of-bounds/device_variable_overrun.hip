// arch: gfx942
// flags: --exact-code
// says: at offset 256 of table, which has 256 bytes; it reaches into other
// A kernel writes one element past a __device__ array, into the next variable.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__device__ int table[64];
__device__ int other[64];
__global__ void fill(int n) {
  if (threadIdx.x < n) table[threadIdx.x] = 7;  // fault
  if (threadIdx.x == 1) other[1] = 1;
}

int main() {
#ifdef FIXED
  fill<<<1, 128>>>(64);
#else
  fill<<<1, 128>>>(65);
#endif
  CHECK(hipDeviceSynchronize());
}
