// arch: gfx942
// says: raise hipLimitStackSize
// A recursion needs more stack than a lane has by default.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

#ifdef FIXED
constexpr int LEVELS = 2;
#else
constexpr int LEVELS = 4;
#endif

__device__ __noinline__ int depth_of(int levels) {  // fault
  volatile int frame[64];
  frame[levels % 64] = 1;                                              // fault
  return levels == 0 ? 0 : depth_of(levels - 1) + frame[levels % 64];  // fault
}

__global__ void descend(int* out, int levels) { *out = depth_of(levels); }

int main() {
  int depth, *d_depth;
  CHECK(hipMalloc(&d_depth, sizeof depth));
  descend<<<1, 1>>>(d_depth, LEVELS);
  CHECK(hipMemcpy(&depth, d_depth, sizeof depth, hipMemcpyDeviceToHost));
  return depth != LEVELS;
}
