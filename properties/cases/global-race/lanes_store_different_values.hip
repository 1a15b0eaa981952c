// arch: gfx942
// Each workgroup's lanes all store their own partial sum to the row's one output: the guard on lane
// 0 is missing.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void row_sum(const int* in, int* out) {
  int v = in[blockIdx.x * 64 + threadIdx.x];
  for (int d = 32; d > 0; d /= 2) v += __shfl_down(v, d);
#ifdef FIXED
  if (threadIdx.x == 0)
#endif
    out[blockIdx.x] = v;  // fault
}

int main() {
  int h[256], *in, *out;
  for (int i = 0; i < 256; ++i) h[i] = i;
  CHECK(hipMalloc(&in, 1024));
  CHECK(hipMalloc(&out, 16));
  CHECK(hipMemcpy(in, h, 1024, hipMemcpyHostToDevice));
  row_sum<<<4, 64>>>(in, out);
  CHECK(hipMemcpy(h, out, 16, hipMemcpyDeviceToHost));
  printf("row 0 sums to %d, should be 2016\n", h[0]);
}
