// arch: gfx942
// run: --check default,same-value-race
// Workgroups overlap by a wrong stride; the test's input is constant.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void k(const int* in, int* out, int stride) {
  out[blockIdx.x * stride + threadIdx.x] = 2 * in[blockIdx.x * 64 + threadIdx.x];  // fault
}
int main() {
  int *in, *out;
  CHECK(hipMalloc(&in, 512));
  CHECK(hipMalloc(&out, 512));
  CHECK(hipMemset(in, 1, 512));
#ifdef FIXED
  k<<<2, 64>>>(in, out, 64);
#else
  k<<<2, 64>>>(in, out, 32);
#endif
  CHECK(hipDeviceSynchronize());
}
