// arch: gfx942
// Only four lanes run the last stage of an argmin, so their DPP moves name lanes that are switched
// off and leave whatever the register held. The operator uses that as an index. Lane 0 is still
// right. says: which is off, is part of an address
#include <hip/hip_runtime.h>

#include <vector>
#define CHECK(e) \
  if ((e) != hipSuccess) exit(3)
template <class T>
T* upload(const std::vector<T>& v) {
  T* p;
  CHECK(hipMalloc(&p, v.size() * sizeof(T)));
  CHECK(hipMemcpy(p, v.data(), v.size() * sizeof(T), hipMemcpyHostToDevice));
  return p;
}

constexpr int WAVES = 4, N = 64 * WAVES;

__device__ int better(const int* keys, int a, int b) { return keys[b] < keys[a] ? b : a; }  // fault

__global__ void argmin(const int* keys, int* out) {
  __shared__ int winners[WAVES];
  const int t = threadIdx.x;
  int best = t;
  for (int step = 32; step > 0; step /= 2) best = better(keys, best, __shfl_xor(best, step));
  if (t % 64 == 0) winners[t / 64] = best;
  __syncthreads();
#ifdef FIXED
  best = winners[t % WAVES];
  best = better(keys, best, __builtin_amdgcn_mov_dpp(best, 0x121, 15, 15, false));  // row_ror:1
  best = better(keys, best, __builtin_amdgcn_mov_dpp(best, 0x122, 15, 15, false));
#else
  if (t >= WAVES) return;
  best = winners[t];
  best = better(keys, best, __builtin_amdgcn_mov_dpp(best, 0x101, 15, 15, false));  // fault
  best = better(keys, best, __builtin_amdgcn_mov_dpp(best, 0x102, 15, 15, false));  // fault
#endif
  if (t == 0) *out = best;
}

int main() {
  std::vector<int> keys(N);
  for (int i = 0; i < N; ++i) keys[i] = (i - 201) * (i - 201);
  int *out = upload(std::vector<int>(1)), got;
  argmin<<<1, N>>>(upload(keys), out);
  CHECK(hipMemcpy(&got, out, sizeof got, hipMemcpyDeviceToHost));
  return got != 201;
}
