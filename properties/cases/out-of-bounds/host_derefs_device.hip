// arch: gfx942
// says: the host accesses offset 0 of hipMalloc #1
// run: --allow-empty
// The host reads a device pointer.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

int main() {
  int* p;
  CHECK(hipMalloc(&p, 512));
  CHECK(hipMemset(p, 0, 512));
#ifndef FIXED
  return *(volatile int*)p;  // fault
#endif
}
