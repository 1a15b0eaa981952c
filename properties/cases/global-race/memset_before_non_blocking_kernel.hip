// arch: gfx942
// says: note: written here by hipMemset
// hipMemset returns before it is done, and a non-blocking stream does not wait for it. The copy or
// fill that comes first in a race has its line too.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void count(int* total) { atomicAdd(total, 1); }

int main() {
  int* total;
  hipStream_t stream;
  CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  CHECK(hipMalloc(&total, sizeof(int)));
  CHECK(hipMemset(total, 0, sizeof(int)));  // fault
#ifdef FIXED
  CHECK(hipDeviceSynchronize());
#endif
  count<<<1, 64, 0, stream>>>(total);
  return hipDeviceSynchronize();
}
