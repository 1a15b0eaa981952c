// A header library with a kernel of its own, as rocPRIM has.
#pragma once

#include <hip/hip_runtime.h>

static __global__ void fill_kernel(int* values) { values[threadIdx.x] = 1; }

inline void fill(int* values, unsigned count) { fill_kernel<<<1, count>>>(values); }
