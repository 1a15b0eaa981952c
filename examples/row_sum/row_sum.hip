// Sums the rows of a matrix. One config in 50 of space.json is wrong, on purpose:
//   wavecheck fuzz space.json --source row_sum.hip --arch gfx942 --time 240
#include <hip/hip_runtime.h>

#include <cstdio>

// The fuzzer defines these. LANES threads share a row, and each takes UNROLL vectors a step.
#ifndef ROWS
#define ROWS 4
#define LANES 16
#define VECTOR 2
#define UNROLL 2
#define THROUGH_LDS true
#endif

static_assert(ROWS * LANES <= 256, "a workgroup has at most 256 threads");

constexpr int kStep = LANES * VECTOR * UNROLL;
constexpr int kRows = 37, kColumns = 1000;

__device__ int sum_over_lanes(int own) {
  if (!THROUGH_LDS) {
    for (int distance = LANES / 2; distance > 0; distance /= 2) own += __shfl_xor(own, distance);
    return own;
  }
  __shared__ int sums[ROWS][LANES];
  sums[threadIdx.y][threadIdx.x] = own;
  __syncthreads();
  int total = 0;
  for (const int sum : sums[threadIdx.y]) total += sum;
  return total;
}

__global__ void sum_rows(const int* matrix, int* sums) {
  const unsigned row = blockIdx.x * ROWS + threadIdx.y;
  int sum = 0;
  for (unsigned step = 0; row < kRows && step < kColumns; step += kStep) {
    for (unsigned i = 0; i < UNROLL; ++i) {
      // The fault: a byte is enough for all but the longest steps.
      const auto offset = static_cast<unsigned char>((i * LANES + threadIdx.x) * VECTOR);
      for (unsigned column = step + offset; column < step + offset + VECTOR; ++column)
        if (column < kColumns) sum += matrix[row * kColumns + column];
    }
  }
  sum = sum_over_lanes(sum);
  if (row < kRows && threadIdx.x == 0) sums[row] = sum;
}

int main() {
  int* matrix = nullptr;
  int* sums = nullptr;
  if (hipMallocManaged(&matrix, sizeof(int) * kRows * kColumns) != hipSuccess ||
      hipMallocManaged(&sums, sizeof(int) * kRows) != hipSuccess)
    return 2;
  for (int i = 0; i < kRows * kColumns; ++i) matrix[i] = i % 101;
  sum_rows<<<(kRows + ROWS - 1) / ROWS, dim3(LANES, ROWS)>>>(matrix, sums);
  if (hipDeviceSynchronize() != hipSuccess) return 2;

  for (int row = 0; row < kRows; ++row) {
    int expected = 0;
    for (int column = 0; column < kColumns; ++column) expected += matrix[row * kColumns + column];
    if (sums[row] == expected) continue;
    std::printf("row %d sums to %d, not %d\n", row, sums[row], expected);
    return 1;
  }
}
