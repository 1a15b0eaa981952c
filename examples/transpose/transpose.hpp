// Transposes a row-major matrix through LDS, so that loads and stores are both coalesced.
#pragma once

#include <hip/hip_runtime.h>

// A workgroup of kTile x kPass threads moves one square tile, kPass rows at a time.
template <unsigned kTile, unsigned kPass>
__device__ void transpose_tile(const float* in, float* out, unsigned rows, unsigned columns) {
  __shared__ float tile[kTile][kTile + 1];  // the gap spreads a column over the banks
  const unsigned top = blockIdx.y * kTile, left = blockIdx.x * kTile, x = threadIdx.x;
  for (unsigned y = threadIdx.y; y < kTile; y += kPass)
    if (top + y < rows && left + x < columns) tile[y][x] = in[(top + y) * columns + left + x];
  __syncthreads();
  for (unsigned y = threadIdx.y; y < kTile; y += kPass)
    if (left + y < columns && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}
