// arch: gfx942
// Row times stride is formed in 32 bits and wraps to -2 GiB for the last row.
// The table is just over 2 GiB, but only 128 of its bytes are ever touched.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int STRIDE = 1 << 20, LAST_ROW = 2048, WIDTH = 64;

__global__ void write_rows(unsigned char* table, const int* rows, int stride) {
  const int t = __builtin_amdgcn_workitem_id_x(), row = rows[__builtin_amdgcn_workgroup_id_x()];
#ifdef FIXED
  const long long start = (long long)row * stride;
#else
  const long long start = row * stride;  // fault
#endif
  table[start + t] = (unsigned char)(t + 1);  // fault
}

int main() {
  int rows[2] = {3, LAST_ROW}, *d_rows;
  unsigned char got[WIDTH], *d_table;
  CHECK(hipMalloc(&d_rows, sizeof rows));
  CHECK(hipMemcpy(d_rows, rows, sizeof rows, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_table, size_t(LAST_ROW) * STRIDE + WIDTH));
  for (int row : rows) CHECK(hipMemset(d_table + size_t(row) * STRIDE, 0, WIDTH));
  write_rows<<<2, WIDTH>>>(d_table, d_rows, STRIDE);
  CHECK(hipDeviceSynchronize());
  int bad = 0;
  for (int row : rows) {
    CHECK(hipMemcpy(got, d_table + size_t(row) * STRIDE, WIDTH, hipMemcpyDeviceToHost));
    for (int i = 0; i < WIDTH; ++i) bad |= got[i] != i + 1;
  }
  CHECK(hipFree(d_rows));
  CHECK(hipFree(d_table));
  return bad;
}
