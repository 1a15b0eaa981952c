// arch: gfx942
// says: waiting at this barrier: workgroup (0,0,0), wave 1
// says: running here: workgroup (0,0,0), wave 0
// The first wave waits for a flag that the second sets only after a barrier.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void wait_for_flag(int* out) {
  __shared__ int flag;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
#ifdef FIXED
  if (threadIdx.x == 64) atomicExch(&flag, 1);
#endif
  while (threadIdx.x == 0 && atomicCAS(&flag, 1, 2) == 0) {  // fault
  }
  __syncthreads();
  if (threadIdx.x == 64) atomicExch(&flag, 1);
  out[threadIdx.x] = 1;
}

int main() {
  int* out;
  CHECK(hipMalloc(&out, 128 * sizeof(int)));
  wait_for_flag<<<1, 128>>>(out);
  CHECK(hipDeviceSynchronize());
}
