// arch: gfx942
// A residual sum is narrowed to bf16 by dropping the low half. Each error is under one
// unit in the last place, but all of them point towards zero.
#include <hip/hip_runtime.h>

#include <cmath>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 128;

__global__ void add_residual(const float* x, const float* res, unsigned short* out) {
  const int t = __builtin_amdgcn_workitem_id_x();
  const unsigned bits = __builtin_bit_cast(unsigned, x[t] + res[t]);
#ifdef FIXED
  out[t] = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;  // nearest even; inputs are finite
#else
  out[t] = bits >> 16;  // fault
#endif
}

int main() {
  float x[N], res[N], *d_x, *d_res;
  unsigned short out[N], *d_out;
  for (int i = 0; i < N; ++i) x[i] = 1.0f + i / 128.0f, res[i] = (i % 7) / 1024.0f;
  CHECK(hipMalloc(&d_x, sizeof x));
  CHECK(hipMemcpy(d_x, x, sizeof x, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_res, sizeof res));
  CHECK(hipMemcpy(d_res, res, sizeof res, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  add_residual<<<1, N>>>(d_x, d_res, d_out);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_x));
  CHECK(hipFree(d_res));
  CHECK(hipFree(d_out));
  for (int i = 0; i < N; ++i)  // in [1, 2] the bf16 codes step by 1/128 from 0x3f80
    if (out[i] != 0x3f80 + int(std::nearbyint((x[i] + res[i] - 1.0f) * 128))) return 1;
  return 0;
}
