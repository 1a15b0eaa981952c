// arch: gfx1201
// says: computed from bytes of hipMalloc #1 that were never written reaches the host through
// With beta = 0 the output need not be set, but zero times a NaN is a NaN. The result goes through
// a copy on the device and a second kernel into managed memory.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 96;

__global__ void axpby(_Float16* y, float alpha, float beta) {
  const int i = threadIdx.x;
#ifdef FIXED
  if (beta == 0) return void(y[i] = _Float16(alpha * i));
#endif
  y[i] = _Float16(alpha * i + beta * y[i]);  // fault
}

__global__ void publish(const _Float16* y, _Float16* out) { out[threadIdx.x] = y[threadIdx.x]; }

int main() {
  _Float16 *y, *copy, *out;
  CHECK(hipMalloc(&y, N * sizeof *y));
  CHECK(hipMalloc(&copy, N * sizeof *y));
  CHECK(hipMallocManaged(&out, N * sizeof *y));
  axpby<<<1, N>>>(y, 2, 0);
  CHECK(hipMemcpy(copy, y, N * sizeof *y, hipMemcpyDeviceToDevice));
  publish<<<1, N>>>(copy, out);
  CHECK(hipDeviceSynchronize());
  return out[N - 1] != 2 * (N - 1);
}
