// arch: gfx942
// says: by hipMallocAsync
// Memory from hipMallocAsync in one stream is used in another with no event between.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void set_all(int* p) { p[threadIdx.x] = 1; }  // fault
int main() {
  int* p;
  hipStream_t a, b;
  CHECK(hipStreamCreateWithFlags(&a, hipStreamNonBlocking));
  CHECK(hipStreamCreateWithFlags(&b, hipStreamNonBlocking));
  CHECK(hipMallocAsync((void**)&p, 256, a));  // fault
#ifdef FIXED
  CHECK(hipStreamSynchronize(a));
#endif
  set_all<<<1, 64, 0, b>>>(p);
  CHECK(hipDeviceSynchronize());
  CHECK(hipFreeAsync(p, a));
}
