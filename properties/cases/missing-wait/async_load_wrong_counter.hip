// arch: gfx1250
// says: `s_wait_asynccnt 0` would do
// An asynchronous load has a counter of its own, which the wait for ordinary loads does not cover.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

#define LDS __attribute__((address_space(3)))
#define GLOBAL __attribute__((address_space(1)))
constexpr int N = 32;

__global__ void stage([[maybe_unused]] int* in, int* out) {
  __shared__ int tile[N];
  const int t = __builtin_amdgcn_workitem_id_x();
#ifdef __HIP_DEVICE_COMPILE__
  __builtin_amdgcn_global_load_async_to_lds_b32((GLOBAL int*)in + t, (LDS int*)tile + t, 0, 0);
#endif
#ifdef FIXED
  asm volatile("s_wait_asynccnt 0" ::: "memory");
#else
  asm volatile("s_wait_loadcnt 0" ::: "memory");
#endif
  out[t] = tile[N - 1 - t];  // fault
}

int main() {
  int in[N], out[N], *d_in, *d_out;
  for (int i = 0; i < N; ++i) in[i] = i * i;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  stage<<<1, N>>>(d_in, d_out);
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  for (int i = 0; i < N; ++i)
    if (out[i] != in[N - 1 - i]) return 1;
  return 0;
}
