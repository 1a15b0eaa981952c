// arch: gfx942
// says: is empty
// n / 256 is 0 for n = 100, so the launch is refused.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void k(int* p, int n) {
  if (threadIdx.x < n) p[threadIdx.x] = 1;
}
int main() {
  int* p;
  const int n = 100;
  CHECK(hipMalloc(&p, 4 * n));
#ifdef FIXED
  k<<<(n + 255) / 256, 256>>>(p, n);
#else
  k<<<n / 256, 256>>>(p, n);  // fault
#endif
  CHECK(hipDeviceSynchronize());
}
