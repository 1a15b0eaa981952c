// arch: gfx942
// A sum goes into managed memory that was never zeroed.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void sum(int* out) { atomicAdd(out, threadIdx.x); }  // fault
int main() {
  int* out;
  CHECK(hipMallocManaged(&out, 4));
#ifdef FIXED
  *out = 0;
#endif
  sum<<<1, 64>>>(out);
  CHECK(hipDeviceSynchronize());
  return *out != 2016;
}
