// clang 22 cannot check an access through a pointer that may lie in either LDS or scratch.
#include <hip/hip_runtime.h>

__global__ void either(int* data, int n) {
  __shared__ int common[64];
  int own[64];
  for (int i = 0; i < 64; ++i) own[i] = data[i];
  int* const in_common = common + n;
  int* const in_own = own + n;
  *in_common = *in_own = 1;
  __syncthreads();
  data[0] = (data[3] != 0 ? in_common : in_own)[data[4]];
}

int main() {
  int* data = nullptr;
  if (hipMalloc(&data, 256) != hipSuccess || hipMemset(data, 0, 256) != hipSuccess) return 2;
  either<<<1, 1>>>(data, 0);
  return hipDeviceSynchronize() == hipSuccess ? 0 : 2;
}
