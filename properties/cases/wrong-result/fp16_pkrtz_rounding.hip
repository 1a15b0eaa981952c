// arch: gfx942
// Probabilities are narrowed to fp16 with the packed convert, which rounds towards zero
// where the reference rounds to nearest even.
#include <hip/hip_runtime.h>

#include <cmath>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 128;
using Pair = _Float16 __attribute__((ext_vector_type(2)));

__global__ void narrow(const float* in, unsigned* out) {
  const int t = __builtin_amdgcn_workitem_id_x();
  const float lo = in[2 * t], hi = in[2 * t + 1];
#ifdef FIXED
  out[t] = __builtin_bit_cast(unsigned, Pair{_Float16(lo), _Float16(hi)});
#else
  out[t] = __builtin_bit_cast(unsigned, __builtin_amdgcn_cvt_pkrtz(lo, hi));  // fault
#endif
}

int main() {
  float in[N], *d_in;
  unsigned out[N / 2], *d_out;
  for (int i = 0; i < N; ++i) in[i] = 0.5f + 31 * i / 8192.0f;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  narrow<<<1, N / 2>>>(d_in, d_out);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  for (int i = 0; i < N; ++i) {  // in [0.5, 1] the fp16 codes step by 1/2048 from 0x3800
    const unsigned want = 0x3800 + unsigned(std::nearbyint((in[i] - 0.5f) * 2048));
    if ((out[i / 2] >> (i % 2 * 16) & 0xffff) != want) return 1;
  }
  return 0;
}
