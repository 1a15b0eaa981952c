// arch: gfx942
// says: needs a cooperative launch
// grid.sync() in a kernel that is launched with <<<>>>, not cooperatively.
#include <hip/hip_runtime.h>
// This needs the header above.
#include <hip/hip_cooperative_groups.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void k(int* p) {
  if (threadIdx.x == 0) p[blockIdx.x] = 1;
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) p[64 + blockIdx.x] = p[(blockIdx.x + 1) % gridDim.x];
}

int main() {
  int* p;
  CHECK(hipMalloc(&p, 1024));
#ifdef FIXED
  void* arguments[] = {static_cast<void*>(&p)};
  CHECK(hipLaunchCooperativeKernel((void*)k, 4, 64, arguments, 0, nullptr));
#else
  k<<<4, 64>>>(p);  // fault
#endif
  CHECK(hipDeviceSynchronize());
}
