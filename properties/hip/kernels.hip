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

// The barrier is built as in ROCm 6's device library: a counter in the grid's state, with a fence
// before it and none after.
__global__ void exchange(int* values) {
  constexpr int kGridStateArgument = 11, kCounterWord = 8;
  auto* const state = ((unsigned* const*)__builtin_amdgcn_implicitarg_ptr())[kGridStateArgument];
  values[blockIdx.x] = static_cast<int>(blockIdx.x) + 1;
  __threadfence();
  atomicAdd(state + kCounterWord, 1U);
  while (atomicAdd(state + kCounterWord, 0U) != gridDim.x) __builtin_amdgcn_s_sleep(1);
  asm volatile("" ::: "memory");
  values[gridDim.x + blockIdx.x] = values[gridDim.x - 1 - blockIdx.x];
}

const void* exchange_kernel() { return reinterpret_cast<const void*>(&exchange); }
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
