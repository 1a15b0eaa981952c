// arch: gfx950 gfx1100
// says: computed from bytes of the workgroup's LDS
// says: hipMemcpy copies 4 bytes of it
// A reduction sums its whole tile, but the last workgroup fills only part of that.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int BLOCK = 128, N = 200, BLOCKS = 2;

__global__ void block_sums(const float* in, float* out, int n) {
  __shared__ float tile[BLOCK];
  const int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
#ifdef FIXED
  tile[t] = 0;
#endif
  if (i < n) tile[t] = in[i];
  for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (t < stride) tile[t] += tile[t + stride];  // fault
  }
  if (t == 0) out[blockIdx.x] = tile[0];
}

int main() {
  float in[N], out[BLOCKS], *d_in, *d_out;
  for (float& value : in) value = 1;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMalloc(&d_out, sizeof out));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  block_sums<<<BLOCKS, BLOCK>>>(d_in, d_out, N);
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  return out[0] + out[1] != N;
}
