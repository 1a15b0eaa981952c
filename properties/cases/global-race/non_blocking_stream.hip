// arch: gfx942
// says: no event or synchronisation orders the two streams
// hipMemcpy waits for ordinary streams, but not for one that was made non-blocking.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64;

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }  // fault

int main() {
  int *d_out, out[N];
  hipStream_t stream;
#ifdef FIXED
  CHECK(hipStreamCreate(&stream));
#else
  CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
#endif
  CHECK(hipMalloc(&d_out, sizeof out));
  count<<<1, N, 0, stream>>>(d_out);
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  return out[N - 1] != N - 1;
}
