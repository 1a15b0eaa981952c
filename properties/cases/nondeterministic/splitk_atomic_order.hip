// arch: gfx1100
// run: --check default,nondeterministic
// Splits add their float shares atomically, so the last bits depend on which workgroup comes first.
// Every order is within the tolerance.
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
#include <cmath>
#include <cstdio>
constexpr int N = 32, SPLITS = 8;

__global__ void reduce(const float* shares, float* out) {
  const int t = threadIdx.x;
#ifdef FIXED
  if (blockIdx.x == 0)
    for (int split = 0; split < SPLITS; ++split) out[t] += shares[split * N + t];
#else
  const float share = shares[blockIdx.x * N + t];
  __hip_atomic_fetch_add(out + t, share, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);  // fault
#endif
}

int main() {
  std::vector<float> shares(SPLITS * N), got(N);
  std::vector<double> want(N);
  for (int i = 0; i < SPLITS * N; ++i) want[i % N] += shares[i] = std::sin(i * 1.7f) * (1 + i % 7);
  float* out = upload(got);
  reduce<<<SPLITS, N>>>(upload(shares), out);
  CHECK(hipMemcpy(got.data(), out, N * sizeof(float), hipMemcpyDeviceToHost));
  unsigned digest = 0;
  for (int i = 0; i < N; ++i) {
    if (!(std::fabs(got[i] - want[i]) < 1e-4)) return 1;
    digest = digest * 31 + __builtin_bit_cast(unsigned, got[i]);
  }
  printf("%08x\n", digest);
  return 0;
}
