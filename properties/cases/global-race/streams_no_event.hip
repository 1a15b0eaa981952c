// arch: gfx1201
// says: by a kernel in another stream
// says: races with a write by hipMemsetAsync in another stream
// says: hipMemcpyAsync
// A pipeline over three streams, in which no stage waits for the event of the one before it.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 256;

__global__ void produce(int* values) { values[threadIdx.x] += threadIdx.x; }  // fault

__global__ void consume(const int* values, int* out) {
  out[threadIdx.x] = 2 * values[threadIdx.x];  // fault
}

hipError_t hand_over([[maybe_unused]] hipStream_t from, [[maybe_unused]] hipStream_t to) {
#ifdef FIXED
  hipEvent_t done;
  if (hipEventCreate(&done) != hipSuccess || hipEventRecord(done, from) != hipSuccess)
    return hipErrorUnknown;
  return hipStreamWaitEvent(to, done, 0);
#else
  return hipSuccess;
#endif
}

int main() {
  int *values, *d_out, *out;
  hipStream_t streams[3];
  for (hipStream_t& stream : streams) CHECK(hipStreamCreate(&stream));
  CHECK(hipMalloc(&values, N * sizeof(int)));
  CHECK(hipMalloc(&d_out, N * sizeof(int)));
  CHECK(hipHostMalloc(&out, N * sizeof(int)));
  for (int round = 0; round < 2; ++round) {
    CHECK(hipMemsetAsync(values, 0, N * sizeof(int), streams[0]));
    CHECK(hand_over(streams[0], streams[1]));
    produce<<<1, N, 0, streams[1]>>>(values);
    CHECK(hand_over(streams[1], streams[2]));
    consume<<<1, N, 0, streams[2]>>>(values, d_out);
    CHECK(hand_over(streams[2], streams[0]));
    CHECK(hipMemcpyAsync(out, d_out, N * sizeof(int), hipMemcpyDeviceToHost, streams[0]));
    CHECK(hipStreamSynchronize(streams[0]));
  }
  return out[N - 1] != 2 * (N - 1);
}
