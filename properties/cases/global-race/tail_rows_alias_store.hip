// arch: gfx942
// The store is checked against the whole buffer, not the row count. Padding rows of the
// tail tile write zeros over the next column, which another workgroup owns.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int M = 72, COLS = 3, TILE = 64, TILES = (M + TILE - 1) / TILE;

__global__ void scale_columns(const int* in, int* out, int m, [[maybe_unused]] int cols) {
  const int t = __builtin_amdgcn_workitem_id_x(), block = __builtin_amdgcn_workgroup_id_x();
  const int col = block / TILES, row = block % TILES * TILE + t;
  const int acc = row < m ? in[row] * (col + 2) : 0;
  const int at = col * m + row;
#ifdef FIXED
  if (row < m) out[at] = acc;
#else
  if (at < m * cols) out[at] = acc;  // fault
#endif
}

int main() {
  int in[M], out[M * COLS], *d_in, *d_out;
  for (int i = 0; i < M; ++i) in[i] = i + 1;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  scale_columns<<<TILES * COLS, TILE>>>(d_in, d_out, M, COLS);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  for (int c = 0; c < COLS; ++c)
    for (int r = 0; r < M; ++r)
      if (out[c * M + r] != in[r] * (c + 2)) return 1;
  return 0;
}
