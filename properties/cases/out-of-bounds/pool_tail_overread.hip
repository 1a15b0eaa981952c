// arch: gfx1201
// says: of pool block, which has 640 bytes
// The kernel stages whole tiles of rows and relies on padding after the last row. The padding is
// sized from the wrong count, so the read runs into the next buffer of the program's own pool.
#include <hip/hip_runtime.h>
#include <wavecheck/annotate.h>

#include <vector>
#define CHECK(e) \
  if ((e) != hipSuccess) exit(3)

constexpr int TILE = 8, WIDTH = 32;

struct Pool {
  char* next;
  int* take(size_t count) {
    char* block = next;
    next += (count * sizeof(int) + 255) / 256 * 256;
    wavecheck_carve(block, count * sizeof(int), "pool block");
    return (int*)block;
  }
};

__global__ void row_sums(const int* rows, int count, int* out) {
  __shared__ int tile[TILE][WIDTH];
  const int t = threadIdx.x, first = blockIdx.x * TILE;
  for (int r = 0; r < TILE; ++r) tile[r][t] = rows[(first + r) * WIDTH + t];  // fault
  __syncthreads();
  if (t >= TILE || first + t >= count) return;
  int sum = 0;
  for (int c = 0; c < WIDTH; ++c) sum += tile[t][c];
  out[first + t] = sum;
}

int main() {
  const int tokens = 1, experts = 5, count = tokens * experts;
  Pool pool;
  CHECK(hipMalloc(&pool.next, 1 << 20));
#ifdef FIXED
  const int padding = (TILE - count % TILE) % TILE;
#else
  const int padding = tokens / TILE * TILE;  // fault
#endif
  int* rows = pool.take((count + padding) * WIDTH);
  int* weights = pool.take(1024);
  int* out = pool.take(count);
  std::vector<int> in(count * WIDTH, 3), got(count);
  CHECK(hipMemcpy(rows, in.data(), in.size() * sizeof(int), hipMemcpyHostToDevice));
  CHECK(hipMemset(weights, 1, 1024 * sizeof(int)));
  row_sums<<<(count + TILE - 1) / TILE, WIDTH>>>(rows, count, out);
  CHECK(hipMemcpy(got.data(), out, count * sizeof(int), hipMemcpyDeviceToHost));
  return got != std::vector<int>(count, 3 * WIDTH);
}
