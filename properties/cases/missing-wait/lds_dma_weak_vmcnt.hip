// arch: gfx942
// Two direct-to-LDS loads are in flight. The last stage keeps the steady-state vmcnt(1),
// so the second tile is read before its load is known to have landed.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

#define LDS __attribute__((address_space(3)))
#define GLOBAL __attribute__((address_space(1)))
constexpr int N = 128;  // two waves

__global__ void two_stages(int* in, int* out) {
  __shared__ int tile[2 * N];
  const int t = __builtin_amdgcn_workitem_id_x();
  const int wave_base = __builtin_amdgcn_readfirstlane(t & ~63);
  LDS int* lds = (LDS int*)tile;
  __builtin_amdgcn_global_load_lds((GLOBAL int*)(in + t), lds + wave_base, 4, 0, 0);
  asm volatile("" ::: "memory");  // keeps the two loads in this order
  __builtin_amdgcn_global_load_lds((GLOBAL int*)(in + N + t), lds + N + wave_base, 4, 0, 0);
  LDS int* mirror = lds + (N - 1 - t);
  int a, b;
  asm volatile("s_waitcnt vmcnt(1)\n s_barrier" ::: "memory");
  asm volatile("ds_read_b32 %0, %1\n s_waitcnt lgkmcnt(0)" : "=&v"(a) : "v"(mirror) : "memory");
#ifdef FIXED
  asm volatile("s_waitcnt vmcnt(0)\n s_barrier" ::: "memory");
#else
  asm volatile("s_waitcnt vmcnt(1)\n s_barrier" ::: "memory");  // fault
#endif
  asm volatile("ds_read_b32 %0, %1\n s_waitcnt lgkmcnt(0)"  // fault
               : "=&v"(b)
               : "v"(mirror + N)
               : "memory");
  out[t] = a + 3 * b;
}

int main() {
  int in[2 * N], out[N], *d_in, *d_out;
  for (int i = 0; i < 2 * N; ++i) in[i] = i + 1;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  two_stages<<<1, N>>>(d_in, d_out);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  for (int i = 0; i < N; ++i)
    if (out[i] != in[N - 1 - i] + 3 * in[2 * N - 1 - i]) return 1;
  return 0;
}
