// arch: gfx942
// Pairs of fp16 values are added with one packed atomic, which needs a 4-byte aligned
// address. The row pitch is odd, so every pair of the second row is 2 bytes off.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int ROWS = 2, COLS = 128, PITCH = COLS + 1;
using Pair = _Float16 __attribute__((ext_vector_type(2)));
using GlobalPair = __attribute__((address_space(1))) Pair*;

__global__ void add_rows(unsigned short* out, int pitch) {
  const int col = 2 * __builtin_amdgcn_workitem_id_x();
  const int at = __builtin_amdgcn_workgroup_id_x() * pitch + col;
  const _Float16 lo = _Float16(1024.0f + col), hi = _Float16(1025.0f + col);
#ifdef FIXED
  if (at % 2) {  // the pair straddles two words: update each, adding zero to the neighbour
    __builtin_amdgcn_global_atomic_fadd_v2f16((GlobalPair)(out + at - 1), Pair{0, lo});
    __builtin_amdgcn_global_atomic_fadd_v2f16((GlobalPair)(out + at + 1), Pair{hi, 0});
    return;
  }
#endif
  __builtin_amdgcn_global_atomic_fadd_v2f16((GlobalPair)(out + at), Pair{lo, hi});  // fault
}

int main() {
  unsigned short out[ROWS * PITCH], *d_out;
  CHECK(hipMalloc(&d_out, sizeof out));
  CHECK(hipMemset(d_out, 0, sizeof out));
  add_rows<<<ROWS, COLS / 2>>>(d_out, PITCH);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_out));
  for (int r = 0; r < ROWS; ++r)
    for (int c = 0; c < PITCH; ++c)  // 1024 + c has the fp16 code 0x6400 + c
      if (out[r * PITCH + c] != (c < COLS ? 0x6400 + c : 0)) return 1;
  return 0;
}
