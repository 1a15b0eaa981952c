// arch: gfx942
// A second tile is staged into the same LDS buffer while the other wave may still be
// reading the first one.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 128;  // two waves

__device__ inline void block_sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__global__ void two_tiles(const int* in, int* out) {
  __shared__ int tile[N];
  const int t = __builtin_amdgcn_workitem_id_x();
  tile[t] = in[t];
  block_sync();
  const int first = tile[N - 1 - t];  // fault
#ifdef FIXED
  block_sync();
#endif
  tile[t] = in[N + t];  // fault
  block_sync();
  out[t] = first + 3 * tile[N - 1 - t];
}

int main() {
  int in[2 * N], out[N], *d_in, *d_out;
  for (int i = 0; i < 2 * N; ++i) in[i] = i + 1;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  two_tiles<<<1, N>>>(d_in, d_out);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  for (int i = 0; i < N; ++i)
    if (out[i] != in[N - 1 - i] + 3 * in[2 * N - 1 - i]) return 1;
  return 0;
}
