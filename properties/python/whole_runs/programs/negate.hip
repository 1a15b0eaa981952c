#include <hip/hip_runtime.h>

__global__ void negate_each(const float* x, float* y) { y[threadIdx.x] = -x[threadIdx.x]; }

extern "C" void negate(const float* x, float* y, hipStream_t stream) {
  negate_each<<<1, 64, 0, stream>>>(x, y);
}
