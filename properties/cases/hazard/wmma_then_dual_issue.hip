// arch: gfx1250
// says: after a WMMA began to write it
// A dual-issue instruction reads the result of a WMMA that is still executing beside the vector
// unit. gfx1250 does not interlock the two.
#include <hip/hip_runtime.h>

#include <vector>
#define CHECK(e) \
  if ((e) != hipSuccess) exit(3)
template <class T>
T* upload(const std::vector<T>& v) {
  T* p;
  CHECK(hipMalloc(&p, v.size() * sizeof(T)));
  CHECK(hipMemcpy(p, v.data(), v.size() * sizeof(T), hipMemcpyHostToDevice));
  return p;
}

using Halves = _Float16 __attribute__((ext_vector_type(16)));
using Floats = float __attribute__((ext_vector_type(8)));
#ifdef FIXED
#define GAP "v_nop\n v_nop\n v_nop\n v_nop\n"
#else
#define GAP ""
#endif

__global__ void product(const _Float16* in, float* out) {
  const int t = threadIdx.x;
  const Halves a = Halves(in[t]), b = Halves(in[32 + t]);
  Floats d;
  float x, y;
  asm volatile("v_wmma_f32_16x16x32_f16 v[16:23], %3, %4, 0\n" GAP  // fault
               "v_dual_add_f32 v24, v16, v16 :: v_dual_mul_f32 v25, v17, v17\n"
               : "=&{v[16:23]}"(d), "=&{v24}"(x), "=&{v25}"(y)
               : "v"(a), "v"(b));
  out[t] = x + y;
}

int main() {
  std::vector<float> got(32);
  float* out = upload(got);
  product<<<1, 32>>>(upload(std::vector<_Float16>(64, 1)), out);
  CHECK(hipMemcpy(got.data(), out, 32 * sizeof(float), hipMemcpyDeviceToHost));
  return got != std::vector<float>(32, 2 * 32 + 32 * 32);
}
