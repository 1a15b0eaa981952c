// arch: gfx942
// The grid is rounded down, so the last 232 outputs are never written, and the host copies them.
// says: 928 bytes of hipMalloc #2 that nobody wrote, from offset 3,072
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void relu(const float* in, float* out, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) out[i] = fmaxf(in[i], 0);
}
int main() {
  constexpr int n = 1000;
  float h[n], *in, *out;
  for (int i = 0; i < n; ++i) h[i] = 500 - i;
  CHECK(hipMalloc(&in, sizeof h));
  CHECK(hipMalloc(&out, sizeof h));
  CHECK(hipMemcpy(in, h, sizeof h, hipMemcpyHostToDevice));
#ifdef FIXED
  relu<<<(n + 255) / 256, 256>>>(in, out, n);
#else
  relu<<<n / 256, 256>>>(in, out, n);
#endif
  CHECK(hipMemcpy(h, out, sizeof h, hipMemcpyDeviceToHost));  // fault
  for (int i = 0; i < n; ++i)
    if (h[i] != (i < 500 ? 500 - i : 0)) return 1;
}
