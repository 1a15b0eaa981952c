// arch: gfx942
// says: hipMalloc #1 has been freed already
// hipFree is called twice and its error is ignored.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void k(int* p) { p[threadIdx.x] = 1; }

int main() {
  int* p;
  CHECK(hipMalloc(&p, 256));
  k<<<1, 64>>>(p);
  (void)hipFree(p);
#ifndef FIXED
  (void)hipFree(p);  // fault
#endif
}
