// arch: all
// Two LDS reads are in flight, and the wait leaves one of them so. That would do for the first, but
// the sum takes both.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

#if defined(__GFX12__)
#define READ "ds_load_b32"
#define WAIT(n) "s_wait_dscnt " #n
#else
#define READ "ds_read_b32"
#define WAIT(n) "s_waitcnt lgkmcnt(" #n ")"
#endif
#define LDS __attribute__((address_space(3)))
constexpr int N = 32;

__global__ void add_neighbours(const int* in, int* out) {
  __shared__ int tile[N];
  const int t = __builtin_amdgcn_workitem_id_x();
  tile[t] = in[t];
  __syncthreads();
  int a, b;
  asm volatile(READ " %0, %1" : "=v"(a) : "v"((LDS int*)tile + (t ^ 1)) : "memory");
  asm volatile(READ " %0, %1" : "=v"(b) : "v"((LDS int*)tile + (t ^ 2)) : "memory");  // fault
#ifdef FIXED
  asm volatile(WAIT(0) : "+v"(a), "+v"(b));
#else
  asm volatile(WAIT(1) : "+v"(a), "+v"(b));
#endif
  out[t] = a + b;  // fault
}

int main() {
  int in[N], out[N], *d_in, *d_out;
  for (int i = 0; i < N; ++i) in[i] = i * i;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  add_neighbours<<<1, N>>>(d_in, d_out);
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  for (int i = 0; i < N; ++i)
    if (out[i] != in[i ^ 1] + in[i ^ 2]) return 1;
  return 0;
}
