#include <hip/hip_runtime.h>

#include "properties/hip/kernels.hpp"

namespace wavecheck::test {

__device__ int table[4] = {1, 2, 3, 4};
__managed__ int total = 1000;

__global__ void iota(int* values, int first) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = first + static_cast<int>(i);
}

__global__ __launch_bounds__(256) void reverse(int* values) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void sum_table() {
  for (int& entry : table) {
    total += entry;
    entry *= 2;
  }
}

const void* iota_kernel() { return reinterpret_cast<const void*>(&iota); }
const void* reverse_kernel() { return reinterpret_cast<const void*>(&reverse); }

void launch_iota(int* values, int first, dim3 grid, dim3 workgroup, hipStream_t stream) {
  iota<<<grid, workgroup, 0, stream>>>(values, first);
}

void launch_nested(int* outer, int* inner) {
  const auto first = [&] {
    launch_iota(inner, 20, 1, 2);
    return 10;
  };
  iota<<<1, 3>>>(outer, first());
}

void launch_sum_table() { sum_table<<<1, 1>>>(); }

const void* table_symbol() { return &table; }
int& managed_total() { return total; }

}  // namespace wavecheck::test
