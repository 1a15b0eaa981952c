// The device code of the API tests, which are plain C++ and so compile only once.
#pragma once

#include <hip/hip_runtime_api.h>

#pragma GCC visibility push(default)

namespace wavecheck::test {

// values[i] = first + i, for the work-item i of the grid. Takes (int* values, int first).
const void* iota_kernel();
// Reverses one workgroup's values through dynamic LDS. Takes (int* values).
const void* reverse_kernel();
// Each of N workgroups sets a value, and after a grid barrier copies one into the next N, reversed.
// Takes (int* values).
const void* exchange_kernel();

// These launch with <<<...>>>.
void launch_iota(int* values, int first, dim3 grid, dim3 workgroup, hipStream_t stream = nullptr);
// The second argument of this launch is computed by a function that launches a kernel too.
void launch_nested(int* outer, int* inner);
// Adds the sum of `table` to `managed_total`, and doubles each of its entries.
void launch_sum_table();

const void* table_symbol();  // __device__ int table[4] = {1, 2, 3, 4}
int& managed_total();        // __managed__, starts at 1000

}  // namespace wavecheck::test

#pragma GCC visibility pop
