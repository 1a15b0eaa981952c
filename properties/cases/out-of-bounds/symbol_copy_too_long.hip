// arch: gfx942
// says: hipMemcpyToSymbol: write of 36 bytes at offset 0 of a variable, which has 32 bytes
// A filter of nine taps is copied into a table of eight, and the error is not looked at.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

#ifdef FIXED
__constant__ float taps[9];
#else
__constant__ float taps[8];
#endif

int main() {
  const float filter[9] = {};
  (void)hipMemcpyToSymbol(HIP_SYMBOL(taps), filter, sizeof filter);  // fault
  CHECK(hipDeviceSynchronize());
  return 0;
}
