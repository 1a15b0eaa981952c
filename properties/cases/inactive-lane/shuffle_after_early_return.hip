// arch: gfx90a gfx1100 gfx1250
// The threads past the end return early, so the others shuffle with lanes that are off. Those give
// zero, which is greater than every score.
// says: which is off, affects a result that reaches the host
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void best_score(float* out, int n) {
#ifndef FIXED
  if (threadIdx.x >= n) return;
#endif
  float best = threadIdx.x < n ? -1.0F - threadIdx.x : -1e9F;
  for (int step = 16; step > 0; step /= 2) best = fmaxf(best, __shfl_down(best, step));  // fault
  if (threadIdx.x == 0) *out = best;
}

int main() {
  float got, *out;
  CHECK(hipMalloc(&out, sizeof got));
  best_score<<<1, 32>>>(out, 20);
  CHECK(hipMemcpy(&got, out, sizeof got, hipMemcpyDeviceToHost));
  return got != -1;
}
