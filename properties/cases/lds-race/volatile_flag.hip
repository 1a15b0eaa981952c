// arch: gfx942
// flags: -O0
// One wave hands a value to another through a flag, but sets the flag first.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void hand_over(int* out) {
  __shared__ int value;
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 64) {
#ifndef FIXED
    ready = 1;
#endif
    value = 7;  // fault
#ifdef FIXED
    __threadfence_block();
    ready = 1;
#endif
  } else if (threadIdx.x == 0) {
    while (ready == 0) {
    }
    __threadfence_block();
    *out = value;  // fault
  }
}

int main() {
  int *d_out, out;
  CHECK(hipMalloc(&d_out, sizeof out));
  hand_over<<<1, 128>>>(d_out);
  CHECK(hipMemcpy(&out, d_out, sizeof out, hipMemcpyDeviceToHost));
  return out != 7;
}
