// arch: gfx942
// The splits add their partial sums atomically into a freshly allocated output that
// nobody cleared.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64, SPLITS = 4, PER = 8, K = SPLITS * PER;

__global__ void column_sum(const int* in, int* out) {
  const int t = __builtin_amdgcn_workitem_id_x(), split = __builtin_amdgcn_workgroup_id_x();
  int acc = 0;
  for (int k = split * PER; k < (split + 1) * PER; ++k) acc += in[k * N + t];
  __hip_atomic_fetch_add(out + t, acc, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);  // fault
}

int main() {
  int in[K * N], out[N], *d_in, *d_out;
  for (int i = 0; i < K * N; ++i) in[i] = i % 17 + 1;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
#ifdef FIXED
  CHECK(hipMemset(d_out, 0, sizeof out));
#endif
  column_sum<<<SPLITS, N>>>(d_in, d_out);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  for (int n = 0; n < N; ++n) {
    int want = 0;
    for (int k = 0; k < K; ++k) want += in[k * N + n];
    if (out[n] != want) return 1;
  }
  return 0;
}
