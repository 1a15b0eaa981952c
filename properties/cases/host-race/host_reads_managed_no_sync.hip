// arch: gfx942
// says: the host's read at offset 252 of hipMallocManaged #1
// The host reads managed results straight after the launch, with no synchronisation.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void fill(int* out) { out[threadIdx.x] = threadIdx.x + 1; }  // fault

int main() {
  int* out;
  CHECK(hipMallocManaged(&out, 64 * sizeof(int)));
  fill<<<1, 64>>>(out);
#ifdef FIXED
  CHECK(hipDeviceSynchronize());
#endif
  const bool right = out[63] == 64;  // fault
  CHECK(hipFree(out));
  return !right;
}
