// arch: gfx942
// says: hipStreamSynchronize on its stream
// The host checks a pinned buffer straight after queueing the copy that fills it.
#include <hip/hip_runtime.h>

#include <vector>
#define CHECK(e) \
  if ((e) != hipSuccess) exit(3)

constexpr int N = 128;

__global__ void squares(int* out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
  int *device, *host;
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  CHECK(hipMalloc(&device, N * sizeof(int)));
  CHECK(hipHostMalloc(&host, N * sizeof(int)));
  squares<<<1, N, 0, stream>>>(device);
  CHECK(hipMemcpyAsync(host, device, N * sizeof(int), hipMemcpyDeviceToHost, stream));  // fault
#ifdef FIXED
  CHECK(hipStreamSynchronize(stream));
#endif
  int wrong = 0;
  for (int i = 0; i < N; ++i) wrong += host[i] != i * i;  // fault
  CHECK(hipStreamDestroy(stream));
  return wrong != 0;
}
