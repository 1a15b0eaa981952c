// Adds up an array. The kernel has faults on purpose, which docs/tutorial.md finds and mends.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#ifndef BLOCK
#define BLOCK 256
#endif

__global__ void sum(const int* values, unsigned count, int* total) {
  __shared__ volatile int partial[BLOCK];
  const unsigned t = threadIdx.x;
  const unsigned index = blockIdx.x * BLOCK + t;
  partial[t] = index <= count ? values[index] : 0;
  __syncthreads();
  for (unsigned stride = BLOCK / 2; stride > 0; stride /= 2) {
    if (t < stride) partial[t] = partial[t] + partial[t + stride];
    if (stride > 64) __syncthreads();  // the last steps stay within one wave
  }
  if (t == 0) atomicAdd(total, partial[0]);
}

void check(hipError_t error) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorString(error));
  std::exit(2);
}

int main() {
  constexpr int kCount = 1000;
  const std::vector<int> ones(kCount, 1);
  int* values = nullptr;
  int* total = nullptr;
  check(hipMalloc(&values, kCount * sizeof(int)));
  check(hipMalloc(&total, sizeof(int)));
  check(hipMemcpy(values, ones.data(), kCount * sizeof(int), hipMemcpyHostToDevice));

  sum<<<(kCount + BLOCK - 1) / BLOCK, BLOCK>>>(values, kCount, total);
  check(hipGetLastError());

  int result = 0;
  check(hipMemcpy(&result, total, sizeof(int), hipMemcpyDeviceToHost));
  check(hipFree(values));
  check(hipFree(total));
  std::printf("the sum is %d\n", result);
  return result == kCount ? 0 : 1;
}
