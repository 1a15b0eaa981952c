// arch: gfx942
// Each workgroup releases its partial sum and takes a ticket, but the last one reads the
// partials with no acquire fence, so its cache may serve stale data.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64, K = 4;

__global__ void column_sum(const int* in, int* partial, int* tickets, int* out) {
  const int t = __builtin_amdgcn_workitem_id_x(), block = __builtin_amdgcn_workgroup_id_x();
  partial[block * N + t] = in[block * N + t];  // fault
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  if (__hip_atomic_fetch_add(tickets + t, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) != K - 1)
    return;
#ifdef FIXED
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
#endif
  int acc = 0;
  for (int k = 0; k < K; ++k) acc += partial[k * N + t];  // fault
  out[t] = acc;
}

int main() {
  int in[K * N], partial[K * N], tickets[N], out[N], *d_in, *d_partial, *d_tickets, *d_out;
  for (int i = 0; i < K * N; ++i) in[i] = i % 17 + 1;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_partial, sizeof partial));
  CHECK(hipMemset(d_partial, 0, sizeof partial));
  CHECK(hipMalloc(&d_tickets, sizeof tickets));
  CHECK(hipMemset(d_tickets, 0, sizeof tickets));
  CHECK(hipMalloc(&d_out, sizeof out));
  column_sum<<<K, N>>>(d_in, d_partial, d_tickets, d_out);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_partial));
  CHECK(hipFree(d_tickets));
  CHECK(hipFree(d_out));
  for (int n = 0; n < N; ++n) {
    int want = 0;
    for (int k = 0; k < K; ++k) want += in[k * N + n];
    if (out[n] != want) return 1;
  }
  return 0;
}
