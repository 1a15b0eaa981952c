// arch: gfx942
// The chiplet remap gives every die the same number of tiles. With 20 tiles on 8 dies,
// four tiles are accumulated twice and the last four never.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int DIES = 8, TILES = 20, TILE = 64, N = TILES * TILE;

__global__ void accumulate(const int* in, int* out, int tiles) {
  const int t = __builtin_amdgcn_workitem_id_x(), block = __builtin_amdgcn_workgroup_id_x();
  const int die = block % DIES, turn = block / DIES, share = tiles / DIES;
#ifdef FIXED
  const int spare = tiles % DIES;
  const int start = die < spare ? die * (share + 1) : die * share + spare;
#else
  const int start = die * share;  // fault
#endif
  const int i = (start + turn) * TILE + t;
  __hip_atomic_fetch_add(out + i, in[i], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

int main() {
  int in[N], out[N], *d_in, *d_out;
  for (int i = 0; i < N; ++i) in[i] = i + 1;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  CHECK(hipMemset(d_out, 0, sizeof out));
  accumulate<<<TILES, TILE>>>(d_in, d_out, TILES);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  for (int i = 0; i < N; ++i)
    if (out[i] != in[i]) return 1;
  return 0;
}
