// arch: gfx942
// A load and its s_waitcnt are separate asm statements. The compiler takes the load to be
// complete at once, and the arithmetic between the two reads the register too early.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64;

__global__ void scale(const int* in, int* out) {
  const int t = __builtin_amdgcn_workitem_id_x();
  int raw;
#ifdef FIXED
  asm volatile("global_load_dword %0, %1, off\n s_waitcnt vmcnt(0)"
               : "=&v"(raw)
               : "v"(in + t)
               : "memory");
#else
  asm volatile("global_load_dword %0, %1, off" : "=&v"(raw) : "v"(in + t) : "memory");  // fault
#endif
  int scaled = raw * 4 + 1;  // fault
  asm volatile("s_waitcnt vmcnt(0)" : "+v"(scaled) : "v"(raw) : "memory");
  out[t] = scaled;
}

int main() {
  int in[N], out[N], *d_in, *d_out;
  for (int i = 0; i < N; ++i) in[i] = 1000 + i;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  scale<<<1, N>>>(d_in, d_out);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  for (int i = 0; i < N; ++i)
    if (out[i] != in[i] * 4 + 1) return 1;
  return 0;
}
