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

__global__ void sum_taps(float* sum) {
  for (const float tap : taps) *sum += tap;
}

int main() {
  float* sum = nullptr;
  CHECK(hipMalloc(&sum, sizeof(float)));
  CHECK(hipMemset(sum, 0, sizeof(float)));
  const float filter[9] = {};
  (void)hipMemcpyToSymbol(HIP_SYMBOL(taps), filter, sizeof filter);  // fault
  sum_taps<<<1, 1>>>(sum);
  CHECK(hipDeviceSynchronize());
  return 0;
}
