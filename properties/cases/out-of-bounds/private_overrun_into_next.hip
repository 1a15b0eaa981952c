// arch: gfx90a gfx942
// says: write outside its local array
// A loop with <= writes one element past a private array that lies in scratch.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void window(const int* in, int* out, int n) {
  int a[100], b[100];
  for (int i = 0; i < n; ++i) b[i] = in[i] + threadIdx.x;
#ifdef FIXED
  for (int i = 0; i < n; ++i) a[i] = in[i];
#else
  for (int i = 0; i <= n; ++i) a[i] = in[i];  // fault
#endif
  out[threadIdx.x] = a[in[threadIdx.x]] + b[in[threadIdx.x]];
}

int main() {
  int h[128] = {}, *in, *out;
  CHECK(hipMalloc(&in, 512));
  CHECK(hipMalloc(&out, 256));
  CHECK(hipMemcpy(in, h, 512, hipMemcpyHostToDevice));
  window<<<1, 64>>>(in, out, 100);
  CHECK(hipMemcpy(h, out, 256, hipMemcpyDeviceToHost));
}
