// arch: gfx942
// The host calls hipStreamQuery once, ignores its answer, and goes on in another stream.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void producer(int* p) { p[threadIdx.x] = 1; }                    // fault
__global__ void consumer(int* p) { p[64 + threadIdx.x] = p[threadIdx.x]; }  // fault
int main() {
  int* p;
  hipStream_t a, b;
  CHECK(hipStreamCreateWithFlags(&a, hipStreamNonBlocking));
  CHECK(hipStreamCreateWithFlags(&b, hipStreamNonBlocking));
  CHECK(hipMalloc(&p, 512));
  producer<<<1, 64, 0, a>>>(p);
#ifdef FIXED
  CHECK(hipStreamSynchronize(a));
#else
  (void)hipStreamQuery(a);
#endif
  consumer<<<1, 64, 0, b>>>(p);
  CHECK(hipDeviceSynchronize());
}
