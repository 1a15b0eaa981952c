// arch: gfx942
// says: hipMalloc #1 and 99 more allocations from here are never freed
// run: --check default,leak
// An allocation in a loop is never freed.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void k(int* p) { p[threadIdx.x] = 1; }
int main() {
  for (int i = 0; i < 100; ++i) {
    int* p;
    CHECK(hipMalloc(&p, 1 << 20));  // fault
    k<<<1, 64>>>(p);
#ifdef FIXED
    CHECK(hipFree(p));
#endif
  }
  CHECK(hipDeviceSynchronize());
}
