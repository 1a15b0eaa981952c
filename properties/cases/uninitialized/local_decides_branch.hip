// arch: gfx90a
// flags: -O0
// says: a branch depends on bytes of the lane's scratch
// A search sets its result only when it finds something.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64;

__global__ void mark_multiples(int* out) {
  int divisor;
#ifdef FIXED
  divisor = 0;
#endif
  for (int d = 2; d < 5; ++d)
    if (threadIdx.x % d == 0) divisor = d;
  if (divisor != 0) out[threadIdx.x] = 1;  // fault
}

int main() {
  int* d_out;
  CHECK(hipMalloc(&d_out, N * sizeof(int)));
  mark_multiples<<<1, N>>>(d_out);
  return hipDeviceSynchronize() != hipSuccess;
}
