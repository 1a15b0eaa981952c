// arch: gfx1100
// A row sum treats 64 threads as one wave. On a 32-lane target the exchange never reaches
// the upper half of the row, and that half has no leader to add its share.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int ROWS = 3, COLS = 64;

__global__ void row_sum(const int* in, int* out) {
  const int t = __builtin_amdgcn_workitem_id_x(), row = __builtin_amdgcn_workgroup_id_x();
#ifdef FIXED
  const int wave = __builtin_amdgcn_wavefrontsize();
#else
  const int wave = 64;  // fault
#endif
  int sum = in[row * COLS + t];
  for (int step = wave / 2; step > 0; step /= 2)
    sum += __builtin_amdgcn_ds_bpermute(((t % wave) ^ step) * 4, sum);
  if (t % wave == 0)
    __hip_atomic_fetch_add(out + row, sum, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

int main() {
  int in[ROWS * COLS], out[ROWS], *d_in, *d_out;
  for (int i = 0; i < ROWS * COLS; ++i) in[i] = i + 1;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  CHECK(hipMemset(d_out, 0, sizeof out));
  row_sum<<<ROWS, COLS>>>(d_in, d_out);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  for (int r = 0; r < ROWS; ++r) {
    int want = 0;
    for (int c = 0; c < COLS; ++c) want += in[r * COLS + c];
    if (out[r] != want) return 1;
  }
  return 0;
}
