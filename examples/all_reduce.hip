// An all-reduce over all GPUs, in which each reads the others' inputs directly. Try
//
//     wavecheck cc -O2 -g all_reduce.hip -o all_reduce
//     wavecheck run --devices 2 -- ./all_reduce
//
// With -DNO_EXIT_BARRIER the sums are often still right, but the run finds the race.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kMostRanks = 8, kBlocks = 4, kThreads = 128, kCount = kBlocks * kThreads, kSteps = 3;

// What each rank keeps in its own memory.
struct Buffers {
  int input[kCount], sum[kCount];
  int arrivals[kBlocks][kMostRanks];  // the latest barrier at which each peer's block has arrived
};

struct Ranks {
  int count;
  Buffers* of[kMostRanks];
};

// Block b of every rank waits for block b of all the others.
__device__ void barrier(const Ranks& ranks, int rank, int number) {
  __syncthreads();
  if (const int peer = static_cast<int>(threadIdx.x); peer < ranks.count) {
    __hip_atomic_store(&ranks.of[peer]->arrivals[blockIdx.x][rank], number, __ATOMIC_RELEASE,
                       __HIP_MEMORY_SCOPE_SYSTEM);
    while (__hip_atomic_load(&ranks.of[rank]->arrivals[blockIdx.x][peer], __ATOMIC_ACQUIRE,
                             __HIP_MEMORY_SCOPE_SYSTEM) < number) {
    }
  }
  __syncthreads();
}

__global__ void compute_input(Buffers* own, int rank, int step) {
  const int i = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  own->input[i] = (rank + 1) * (i + step);
}

__global__ void all_reduce(Ranks ranks, int rank, int step) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  barrier(ranks, rank, 2 * step + 1);  // every input is complete
  int sum = 0;
  for (int peer = 0; peer < ranks.count; ++peer) sum += ranks.of[peer]->input[i];
  ranks.of[rank]->sum[i] = sum;
#ifndef NO_EXIT_BARRIER
  barrier(ranks, rank, 2 * step + 2);  // nobody overwrites an input that a peer still reads
#endif
}

void check(hipError_t error) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorString(error));
  std::exit(1);
}

int main() {
  Ranks ranks{};
  check(hipGetDeviceCount(&ranks.count));
  if (ranks.count > kMostRanks) ranks.count = kMostRanks;
  for (int rank = 0; rank < ranks.count; ++rank) {
    check(hipSetDevice(rank));
    check(hipExtMallocWithFlags(reinterpret_cast<void**>(&ranks.of[rank]), sizeof(Buffers),
                                hipDeviceMallocFinegrained));
    check(hipMemset(ranks.of[rank], 0, sizeof(Buffers)));
    check(hipDeviceSynchronize());
    for (int peer = 0; peer < ranks.count; ++peer)
      if (peer != rank) check(hipDeviceEnablePeerAccess(peer, 0));
  }

  for (int step = 0; step < kSteps; ++step) {
    for (int rank = 0; rank < ranks.count; ++rank) {
      check(hipSetDevice(rank));
      compute_input<<<kBlocks, kThreads>>>(ranks.of[rank], rank, step);
      all_reduce<<<kBlocks, kThreads>>>(ranks, rank, step);
    }
  }

  int wrong = 0;
  std::vector<int> sum(kCount);
  for (int rank = 0; rank < ranks.count; ++rank) {
    check(hipSetDevice(rank));
    check(hipMemcpy(sum.data(), ranks.of[rank]->sum, kCount * sizeof(int), hipMemcpyDeviceToHost));
    for (int i = 0; i < kCount; ++i)
      if (sum[i] != ranks.count * (ranks.count + 1) / 2 * (i + kSteps - 1)) ++wrong;
  }
  std::printf("%d GPUs, %d wrong sums\n", ranks.count, wrong);
  return wrong == 0 ? 0 : 1;
}
