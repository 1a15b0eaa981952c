// arch: gfx942 gfx1100
// A histogram without atomics: lanes of one wave read, add and store to one bin, so updates are
// lost.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void histogram(const int* in, int* bins) {
#ifdef FIXED
  atomicAdd(&bins[in[threadIdx.x]], 1);
#else
  bins[in[threadIdx.x]] += 1;  // fault
#endif
}

int main() {
  int h[64], *in, *bins;
  for (int i = 0; i < 64; ++i) h[i] = i % 4;
  CHECK(hipMalloc(&in, 256));
  CHECK(hipMalloc(&bins, 16));
  CHECK(hipMemcpy(in, h, 256, hipMemcpyHostToDevice));
  CHECK(hipMemset(bins, 0, 16));
  histogram<<<1, 64>>>(in, bins);
  CHECK(hipMemcpy(h, bins, 16, hipMemcpyDeviceToHost));
  printf("bin 0 holds %d of 16\n", h[0]);
}
