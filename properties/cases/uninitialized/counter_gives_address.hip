// arch: gfx1250
// says: an address depends on bytes of hipMalloc #1
// A compaction takes its places from a counter that nobody cleared.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64;

__global__ void keep_odd(unsigned* count, int* out) {
  if (threadIdx.x % 2) out[atomicAdd(count, 1U)] = threadIdx.x;  // fault
}

int main() {
  unsigned *d_count, count;
  int* d_out;
  CHECK(hipMalloc(&d_count, sizeof count));
  CHECK(hipMalloc(&d_out, N * sizeof(int)));
#ifdef FIXED
  CHECK(hipMemset(d_count, 0, sizeof count));
#endif
  keep_odd<<<1, N>>>(d_count, d_out);
  CHECK(hipMemcpy(&count, d_count, sizeof count, hipMemcpyDeviceToHost));
  return count != N / 2;
}
