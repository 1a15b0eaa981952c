// arch: gfx942 gfx1100
// says: of scratch, which had 256 bytes and has been released
// A pool gets a block back while the program still has a use for it. With that mended, it does what
// pools do: its blocks touch, some are empty, it is reset, and it is cleared as a whole.
#include <hip/hip_runtime.h>
#include <wavecheck/annotate.h>

#include <cstdlib>
#define CHECK(e) \
  if ((e) != hipSuccess) exit(3)

constexpr int N = 64;

struct Pool {
  int* start;
  int used = 0;

  int* take(int count, const char* name) {
    int* block = start + used;
    used += count;
    wavecheck_carve(block, count * sizeof(int), name);
    return block;
  }
};

__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }

__global__ void add(const int* a, const int* b, int* out) {
  out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];  // fault
}

int main() {
  Pool pool;
  CHECK(hipMalloc(&pool.start, 16 * N * sizeof(int)));
  int* input = pool.take(N, "input");
  int* nothing = pool.take(0, "nothing");
  int* scratch = pool.take(N, "scratch");
  int* out = pool.take(N, "out");
  wavecheck_release(nothing);
  fill<<<1, N>>>(input, 1);
  fill<<<1, N>>>(scratch, 2);
#ifndef FIXED
  wavecheck_release(scratch);
#endif
  add<<<1, N>>>(input, scratch, out);
  int last = 0;
  CHECK(hipMemcpy(&last, out + N - 1, sizeof last, hipMemcpyDeviceToHost));

  pool.used = 0;
  int* all = pool.take(3 * N, nullptr);
  fill<<<1, 3 * N>>>(all, 0);
  wavecheck_release(all);
  CHECK(hipMemset(pool.start, 0, 16 * N * sizeof(int)));
  fill<<<1, 16 * N>>>(pool.start, 0);

  wavecheck_carve(&last, sizeof last, "memory that HIP does not know");
  CHECK(hipFree(pool.start));
  return last != 3;
}
