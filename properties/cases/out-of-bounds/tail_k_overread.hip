// arch: gfx942
// The last K tile is read whole although B ends two rows earlier. The extra values meet
// zeros in the padded A, so the result is still right.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int K = 30, KT = 8, K_PADDED = 32, N = 64;

__global__ void gemv(const int* a, const unsigned* b, unsigned* out, int k_len) {
  const int t = __builtin_amdgcn_workitem_id_x();
  unsigned acc = 0;
  for (int k0 = 0; k0 < k_len; k0 += KT)
    for (int k = k0; k < k0 + KT; ++k) {
#ifdef FIXED
      const unsigned v = k < k_len ? b[k * N + t] : 0;
#else
      const unsigned v = b[k * N + t];  // fault
#endif
      acc += a[k] * v;
    }
  out[t] = acc;
}

int main() {
  int a[K_PADDED] = {}, *d_a;
  unsigned b[K * N], out[N], *d_b, *d_out;
  for (int k = 0; k < K; ++k) a[k] = k + 1;
  for (int i = 0; i < K * N; ++i) b[i] = i % 13;
  CHECK(hipMalloc(&d_a, sizeof a));
  CHECK(hipMemcpy(d_a, a, sizeof a, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_b, sizeof b));
  CHECK(hipMemcpy(d_b, b, sizeof b, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  gemv<<<1, N>>>(d_a, d_b, d_out, K);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_a));
  CHECK(hipFree(d_b));
  CHECK(hipFree(d_out));
  for (int n = 0; n < N; ++n) {
    unsigned want = 0;
    for (int k = 0; k < K; ++k) want += a[k] * b[k * N + n];
    if (out[n] != want) return 1;
  }
  return 0;
}
