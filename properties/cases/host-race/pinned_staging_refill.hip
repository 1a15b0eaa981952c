// arch: gfx1100
// says: races with a read by hipMemcpyAsync
// One pinned buffer stages the keys and then the values. The host refills it while the first
// asynchronous copy may still be reading it.
#include <hip/hip_runtime.h>

#include <vector>
#define CHECK(e) \
  if ((e) != hipSuccess) exit(3)

constexpr int N = 256;

__global__ void combine(const int* keys, const int* values, int* out) {
  out[threadIdx.x] = keys[threadIdx.x] - values[threadIdx.x];
}

int main() {
  int *staging, *keys, *values, *out, got[N];
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  CHECK(hipHostMalloc(&staging, sizeof got));
  CHECK(hipMalloc(&keys, sizeof got));
  CHECK(hipMalloc(&values, sizeof got));
  CHECK(hipMalloc(&out, sizeof got));
  for (int i = 0; i < N; ++i) staging[i] = 5 * i;
  CHECK(hipMemcpyAsync(keys, staging, sizeof got, hipMemcpyHostToDevice, stream));  // fault
#ifdef FIXED
  CHECK(hipStreamSynchronize(stream));
#endif
  for (int i = 0; i < N; ++i) staging[i] = 2 * i;  // fault
  CHECK(hipMemcpyAsync(values, staging, sizeof got, hipMemcpyHostToDevice, stream));
  combine<<<1, N, 0, stream>>>(keys, values, out);
  CHECK(hipStreamSynchronize(stream));
  CHECK(hipMemcpy(got, out, sizeof got, hipMemcpyDeviceToHost));
  for (int i = 0; i < N; ++i)
    if (got[i] != 3 * i) return 1;
  return 0;
}
