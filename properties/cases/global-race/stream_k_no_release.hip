// arch: gfx950
// flags: -O0
// says: no release fence and flag order them
// Stream-K: one workgroup finishes a tile from the partial sums of two others, which set their
// flags with no fence before.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 128, PARTS = 3;

__global__ void finish_tile(int* partial, int* flags, int* out) {
  const int t = threadIdx.x, part = blockIdx.x;
  if (part != 0) {
    partial[part * N + t] = part * t;  // fault
#ifdef FIXED
    __threadfence();
#endif
    __syncthreads();
    if (t == 0) atomicExch(&flags[part], 1);
    return;
  }
  int sum = 0;
  for (int other = 1; other < PARTS; ++other) {
    while (t == 0 && atomicAdd(&flags[other], 0) == 0) {
    }
    __syncthreads();
    __threadfence();
    sum += partial[other * N + t];  // fault
  }
  out[t] = sum;
}

int main() {
  int *partial, *flags, *d_out, out[N];
  CHECK(hipMalloc(&partial, PARTS * sizeof out));
  CHECK(hipMalloc(&flags, PARTS * sizeof(int)));
  CHECK(hipMalloc(&d_out, sizeof out));
  CHECK(hipMemset(flags, 0, PARTS * sizeof(int)));
  finish_tile<<<PARTS, N>>>(partial, flags, d_out);
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  return out[N - 1] != 3 * (N - 1);
}
