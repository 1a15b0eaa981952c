#include <hip/hip_runtime.h>

__global__ void store_answer(int* result) { *result = 42; }

extern "C" int answer() {
  int* result = nullptr;
  if (hipHostMalloc(&result, sizeof *result) != hipSuccess) return -1;
  *result = 0;
  store_answer<<<1, 1>>>(result);
  return hipDeviceSynchronize() == hipSuccess ? *result : -1;
}
