// arch: gfx942
// run: --devices 2
// says: does not release this access
// Two ranks, each with a stream and if possible a device, sum each other's inputs. They meet before
// reading but not after, so a fast rank's next kernel overwrites what the slow one still reads.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) exit(3)

constexpr int N = 64;

__device__ void meet(int* flags, int rank, int round) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __hip_atomic_store(flags + rank, round, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
    while (__hip_atomic_load(flags + 1 - rank, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) <
           round) {
    }
  }
  __syncthreads();
}

__global__ void fill(int* mine, int value) { mine[threadIdx.x] = value; }  // fault

__global__ void all_reduce(const int* inputs, int* flags, int rank, int* out) {
  meet(flags, rank, 1);
  out[threadIdx.x] = inputs[threadIdx.x] + inputs[N + threadIdx.x];  // fault
#ifdef FIXED
  meet(flags, rank, 2);
#endif
}

int main() {
  int devices, *shared;
  hipStream_t streams[2];
  CHECK(hipGetDeviceCount(&devices));
  CHECK(hipHostMalloc(&shared, (4 * N + 2) * sizeof(int),
                      hipHostMallocPortable | hipHostMallocCoherent));
  int *inputs = shared, *out = shared + 2 * N, *flags = shared + 4 * N;
  flags[0] = flags[1] = 0;
  for (int rank = 0; rank < 2; ++rank) {
    CHECK(hipSetDevice(rank % devices));
    CHECK(hipStreamCreateWithFlags(&streams[rank], hipStreamNonBlocking));
    fill<<<1, N, 0, streams[rank]>>>(inputs + rank * N, rank + 1);
    all_reduce<<<1, N, 0, streams[rank]>>>(inputs, flags, rank, out + rank * N);
    fill<<<1, N, 0, streams[rank]>>>(inputs + rank * N, -100);
  }
  for (hipStream_t stream : streams) CHECK(hipStreamSynchronize(stream));
  for (int i = 0; i < 2 * N; ++i)
    if (out[i] != 3) return 1;
  return 0;
}
