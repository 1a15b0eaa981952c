// A wrong result that no checker objects to, which docs/tutorial.md traces to its cause.
#include <hip/hip_runtime.h>

#include <cstdio>

// Thread t is to add the ids of the threads t and 64 + t.
__global__ void add_ids(unsigned* sums) {
  __shared__ unsigned ids[2];
  if (threadIdx.x % 64 == 0) ids[threadIdx.x / 64] = threadIdx.x;
  __syncthreads();
  sums[threadIdx.x] = ids[0] + ids[1];
}

int main() {
  unsigned* sums = nullptr;
  unsigned sum = 0;
  if (hipMalloc(&sums, 128 * sizeof sum) != hipSuccess) return 2;
  add_ids<<<1, 128>>>(sums);
  if (hipMemcpy(&sum, sums + 5, sizeof sum, hipMemcpyDeviceToHost) != hipSuccess) return 2;
  std::printf("sums[5] is %u, and should be 74\n", sum);
}
