// arch: gfx942
// A workgroup handles two rows. In the last one the threads of the missing row return
// early, so only two of its four waves reach the barrier.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int ROWS = 3, COLS = 128, BLOCK = 2 * COLS;

__device__ inline void block_sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__global__ void reverse_rows(const int* in, int* out, int total) {
  __shared__ int tile[BLOCK];
  const int t = __builtin_amdgcn_workitem_id_x(), i = __builtin_amdgcn_workgroup_id_x() * BLOCK + t;
  const bool live = i < total;
#ifndef FIXED
  if (!live) return;  // fault
#endif
  if (live) tile[t] = in[i];
  block_sync();  // fault
  if (live) out[i] = tile[t ^ (COLS - 1)];
}

int main() {
  int in[ROWS * COLS], out[ROWS * COLS], *d_in, *d_out;
  for (int i = 0; i < ROWS * COLS; ++i) in[i] = i + 1;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  reverse_rows<<<(ROWS + 1) / 2, BLOCK>>>(d_in, d_out, ROWS * COLS);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  for (int r = 0; r < ROWS; ++r)
    for (int c = 0; c < COLS; ++c)
      if (out[r * COLS + c] != in[r * COLS + COLS - 1 - c]) return 1;
  return 0;
}
