// arch: gfx942
// Both waves call malloc and free, which go through the host's queue. That is no barrier.
#include <hip/hip_runtime.h>

__global__ void reverse(int* out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = threadIdx.x;  // fault
  if (threadIdx.x % 64 == 0) {
    int* volatile block = static_cast<int*>(malloc(4));
    free(block);
  }
#ifdef FIXED
  __syncthreads();
#endif
  out[threadIdx.x] = tile[127 - threadIdx.x];  // fault
}

int main() {
  int* out;
  if (hipMalloc(&out, 512) != hipSuccess) return 1;
  reverse<<<1, 128>>>(out);
  return hipDeviceSynchronize() != hipSuccess;
}
