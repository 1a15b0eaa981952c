// arch: gfx942
// Only the first wave enters a branch that holds a barrier. It pairs up with the other
// wave's later barrier, which then no longer protects the tile.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 128, HALF = 64;  // two waves

__device__ inline void block_sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__global__ void mirror(const int* in, int* out) {
  __shared__ int stage[HALF], tile[N];
  const int t = __builtin_amdgcn_workitem_id_x();
  int v = in[t];
#ifdef FIXED
  if (t < HALF) stage[t] = v;
  block_sync();
  if (t < HALF) v += 2 * stage[HALF - 1 - t];
#else
  if (t < HALF) {
    stage[t] = v;
    block_sync();  // fault
    v += 2 * stage[HALF - 1 - t];
  }
#endif
  tile[t] = v;
  block_sync();
  out[t] = tile[N - 1 - t];
}

int main() {
  int in[N], out[N], *d_in, *d_out;
  for (int i = 0; i < N; ++i) in[i] = i + 1;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  mirror<<<1, N>>>(d_in, d_out);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  for (int i = 0; i < N; ++i)
    if (out[N - 1 - i] != in[i] + (i < HALF ? 2 * in[HALF - 1 - i] : 0)) return 1;
  return 0;
}
