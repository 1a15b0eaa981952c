// arch: gfx942
// says: has more than 1,024 work-items
// The launch has 2048 threads and is refused. The program reads the error and drops it, as in
// `(void)hipGetLastError()` or a logging macro.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void k(int* p) { p[threadIdx.x] = 1; }
int main() {
  int* p;
  CHECK(hipMalloc(&p, 8192));
#ifdef FIXED
  k<<<1, 1024>>>(p);
#else
  k<<<1, 2048>>>(p);  // fault
#endif
  (void)hipGetLastError();
  CHECK(hipDeviceSynchronize());
}
