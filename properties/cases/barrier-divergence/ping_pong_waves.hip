// arch: gfx950
// The two halves of a workgroup take turns, and meet at different barrier instructions.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 128, HALF = 64, ROUNDS = 5;

__global__ void take_turns(int* out) {
  __shared__ int sums[HALF];
  const int t = threadIdx.x;
  if (t < HALF) sums[t] = 0;
  __syncthreads();
  if (t >= HALF) __syncthreads();
  for (int round = 0; round < ROUNDS; ++round) {
    sums[t % HALF] += t;
    __syncthreads();
    __syncthreads();
  }
  if (t < HALF) __syncthreads();
  out[t] = sums[t % HALF];
}

int main() {
  int *d_out, out[N];
  CHECK(hipMalloc(&d_out, sizeof out));
  take_turns<<<1, N>>>(d_out);
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  return out[1] != ROUNDS * (HALF + 2);
}
