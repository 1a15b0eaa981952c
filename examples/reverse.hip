// Reverses an array through LDS. A barrier is missing, on purpose:
//   wavecheck cc --offload-arch=gfx942 -O2 -g reverse.hip -o reverse && wavecheck run ./reverse
#include <hip/hip_runtime.h>

#include <numeric>

constexpr int kSize = 128;

__global__ void reverse(int* values) {
  __shared__ int tile[kSize];
  tile[threadIdx.x] = values[threadIdx.x];
  values[threadIdx.x] = tile[kSize - 1 - threadIdx.x];
}

int main() {
  int* values = nullptr;
  if (hipMallocManaged(&values, kSize * sizeof(int)) != hipSuccess) return 2;
  std::iota(values, values + kSize, 0);
  reverse<<<1, kSize>>>(values);
  if (hipDeviceSynchronize() != hipSuccess) return 2;
  return values[0] == kSize - 1 ? 0 : 1;
}
