// arch: gfx1250
// says: of hipMalloc #1, which had 128 bytes and has been freed
// A workspace is replaced by a larger one, but a plan still holds the old pointer.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void fill(int* workspace) {
  workspace[threadIdx.x] = 1;  // fault
}

int main() {
  int* workspace;
  CHECK(hipMalloc(&workspace, 32 * sizeof(int)));
  int* planned = workspace;
  CHECK(hipFree(workspace));
  CHECK(hipMalloc(&workspace, 64 * sizeof(int)));
#ifdef FIXED
  planned = workspace;
#endif
  fill<<<1, 32>>>(planned);
  return hipDeviceSynchronize() != hipSuccess;
}
