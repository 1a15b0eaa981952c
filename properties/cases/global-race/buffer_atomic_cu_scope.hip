// arch: gfx1250
// Workgroups add their shares with a buffer atomic whose cache policy is 0. From gfx12 that means
// the scope of one compute unit, so updates from different workgroups can be lost.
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

constexpr int N = 32, SPLITS = 8;
#ifdef FIXED
constexpr int POLICY = 16;  // SCOPE_DEV
#else
constexpr int POLICY = 0;  // fault
#endif

__global__ void add_shares(const float* shares, float* out) {
  const int t = threadIdx.x;
  const auto resource = __builtin_amdgcn_make_buffer_rsrc(out, 0, N * 4, 0);
  const float share = shares[blockIdx.x * N + t];
  __builtin_amdgcn_raw_ptr_buffer_atomic_fadd_f32(share, resource, t * 4, 0, POLICY);  // fault
}

int main() {
  std::vector<float> got(N);
  float* out = upload(got);
  add_shares<<<SPLITS, N>>>(upload(std::vector<float>(SPLITS * N, 2)), out);
  CHECK(hipMemcpy(got.data(), out, N * sizeof(float), hipMemcpyDeviceToHost));
  return got != std::vector<float>(N, 2 * SPLITS);
}
