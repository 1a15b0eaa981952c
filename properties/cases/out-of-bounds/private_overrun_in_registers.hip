// arch: gfx942 gfx1201
// An index is one too large for a local array that is small enough to lie in registers.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

#ifdef FIXED
constexpr int kBins = 8;
#else
constexpr int kBins = 9;
#endif

__global__ void count(const int* in, int* out, int n) {
  int bins[8] = {};
  for (int i = 0; i < n; ++i) ++bins[in[i] % kBins];  // fault
  out[threadIdx.x] = bins[threadIdx.x % 8];
}

int main() {
  int values[64], *in, *out;
  for (int i = 0; i < 64; ++i) values[i] = i;
  CHECK(hipMalloc(&in, sizeof values));
  CHECK(hipMalloc(&out, sizeof values));
  CHECK(hipMemcpy(in, values, sizeof values, hipMemcpyHostToDevice));
  count<<<1, 64>>>(in, out, 64);
  CHECK(hipMemcpy(values, out, sizeof values, hipMemcpyDeviceToHost));
  return values[0] != 8;
}
