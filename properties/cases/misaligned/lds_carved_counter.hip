// arch: gfx1100
// says: atomic update of 8 bytes at offset 132 of the workgroup's LDS
// A 64-bit counter is carved out of dynamic LDS, after an odd number of floats.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

using Counter = unsigned long long;
constexpr int FLOATS = 33;

__global__ void count_threads(int floats, Counter* out) {
  extern __shared__ float lds[];
#ifdef FIXED
  floats += floats % 2;
#endif
  Counter* const counter = reinterpret_cast<Counter*>(lds + floats);
  if (threadIdx.x == 0) *counter = 0;
  __syncthreads();
  atomicAdd(counter, Counter{threadIdx.x});  // fault
  __syncthreads();
  if (threadIdx.x == 0) *out = *counter;
}

int main() {
  Counter sum, *d_sum;
  CHECK(hipMalloc(&d_sum, sizeof sum));
  count_threads<<<1, 64, 4 * FLOATS + 12>>>(FLOATS, d_sum);
  CHECK(hipMemcpy(&sum, d_sum, sizeof sum, hipMemcpyDeviceToHost));
  return sum != 63 * 32;
}
