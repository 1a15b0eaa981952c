// arch: gfx942
// says: the stream has been destroyed
// A launch goes to a stream that was destroyed.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void k(int* p) { p[threadIdx.x] = 1; }
int main() {
  int* p;
  hipStream_t s;
  CHECK(hipMalloc(&p, 256));
  CHECK(hipStreamCreate(&s));
#ifndef FIXED
  CHECK(hipStreamDestroy(s));
#endif
  k<<<1, 64, 0, s>>>(p);  // fault
  CHECK(hipDeviceSynchronize());
}
