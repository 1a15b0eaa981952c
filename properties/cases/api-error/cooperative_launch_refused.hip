// arch: gfx942
// says: cannot all be resident
// A launch is refused, and the program ignores the returned error.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void k(int* p) { p[threadIdx.x] = 1; }

int main() {
  int* p;
  CHECK(hipMalloc(&p, 256));
  void* arguments[] = {static_cast<void*>(&p)};
#ifdef FIXED
  (void)hipLaunchCooperativeKernel((void*)k, 1, 64, arguments, 0, nullptr);
#else
  (void)hipLaunchCooperativeKernel((void*)k, 1000000, 64, arguments, 0, nullptr);  // fault
#endif
  CHECK(hipDeviceSynchronize());
}
