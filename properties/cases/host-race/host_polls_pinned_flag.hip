// arch: gfx942
// Correct: the host polls a pinned flag instead of synchronising, then launches in another stream.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void producer(int* data, int* flag) {
  *data = 42;
  __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}
__global__ void consumer(const int* data, int* out) { *out = *data; }
int main() {
  int *m, *flag;
  hipStream_t a, b;
  CHECK(hipStreamCreateWithFlags(&a, hipStreamNonBlocking));
  CHECK(hipStreamCreateWithFlags(&b, hipStreamNonBlocking));
  CHECK(hipMalloc(&m, 1024));
  CHECK(hipHostMalloc(&flag, 4));
  *flag = 0;
  producer<<<1, 1, 0, a>>>(m, flag);
  while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE)) {
  }
  consumer<<<1, 1, 0, b>>>(m, m + 64);
  CHECK(hipDeviceSynchronize());
}
