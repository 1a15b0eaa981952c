// arch: gfx1100
// The last steps of a reduction rely on 64 lanes running in step, but a wave has 32 here.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64;

__global__ void sum(int* out) {
  __shared__ int part[2 * N];
  volatile int* fresh = part;
  const int t = threadIdx.x;
  fresh[N + t] = 0;
  fresh[t] = t;  // fault
#ifdef FIXED
  __syncthreads();
#endif
  if (t < 32)
    for (int step = 32; step > 0; step /= 2) fresh[t] = fresh[t] + fresh[t + step];  // fault
  if (t == 0) *out = fresh[0];
}

int main() {
  int *d_out, out;
  CHECK(hipMalloc(&d_out, sizeof out));
  sum<<<1, N>>>(d_out);
  CHECK(hipMemcpy(&out, d_out, sizeof out, hipMemcpyDeviceToHost));
  return out != N * (N - 1) / 2;
}
