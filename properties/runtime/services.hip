// Kernels that need HIP's headers and the device libraries.
#include <hip/hip_runtime.h>

#include <cassert>

extern "C" __global__ void greet(const char* name, int* length) {
  *length = printf("%s %u.%u %.1f, in a line that takes more than one packet\n", name,
                   static_cast<unsigned>(blockIdx.x), static_cast<unsigned>(threadIdx.x), 0.5);
}

extern "C" __global__ void insist(int value) { assert(value == 1); }

extern "C" __global__ void allocate(void** out, unsigned long bytes) { *out = malloc(bytes); }

extern "C" __global__ void release(void* block) { free(block); }

extern "C" __global__ void store(int* place, int value) { *place = value; }

extern "C" __global__ void store_if_set(const int* flag, int* place) {
  if (*flag != 0) *place = 1;
}

extern "C" __global__ void churn(int* sums, int rounds) {
  int sum = 0;
  for (int size = 1; size <= rounds; ++size) {
    volatile int* const values = new int[size];
    for (int i = 0; i < size; ++i) values[i] = 1;
    for (int i = 0; i < size; ++i) sum += values[i];
    delete[] values;
  }
  sums[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// The first wave reads a block that the last one frees.
extern "C" __global__ void read_and_free(int* out, int waits) {
  __shared__ int* block;
  if (threadIdx.x == 0) *(block = static_cast<int*>(malloc(4))) = 7;
  __syncthreads();
  if (threadIdx.x == 0) *out = *block;
  if (waits) __syncthreads();
  if (threadIdx.x != blockDim.x - 1) return;
  __builtin_amdgcn_s_sleep(1);  // which lets the first wave go on
  free(block);
}

extern "C" __global__ void describe_grid(unsigned* out) {
  atomicAdd(out, 1);  // at: atomic
  out[1] = gridDim.x;
  out[2] = gridDim.y;
}

__attribute__((managed)) int shared_with_host;

extern "C" __global__ void double_it() { shared_with_host *= 2; }
