// arch: gfx1250
// says: is overwritten in expert scheduling mode
// In expert scheduling mode the hardware no longer holds a vector write back until an earlier LDS
// load has read that register. The address is flipped to the other buffer with no s_wait_alu.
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

constexpr int N = 32;
#ifdef FIXED
#define SOURCES_READ "s_wait_alu depctr_vm_vsrc(0)\n"
#else
#define SOURCES_READ ""
#endif

__global__ void both_buffers(const int* in, int* out) {
  __shared__ __attribute__((aligned(256))) int buffers[2 * N];
  const int t = threadIdx.x;
  buffers[t] = in[t];
  buffers[N + t] = in[N + t];
  __syncthreads();
  unsigned address = (unsigned)(size_t)&buffers[N - 1 - t];
  int a, b;
  asm volatile(  // fault
      "s_setreg_imm32_b32 hwreg(26, 0, 2), 2\n s_wait_alu depctr_va_vdst(0)\n"
      "ds_load_b32 %0, %2\n" SOURCES_READ
      "v_xor_b32 %2, 128, %2\n s_wait_alu depctr_va_vdst(0)\n"
      "ds_load_b32 %1, %2\n s_wait_dscnt 0\n"
      "s_setreg_imm32_b32 hwreg(26, 0, 2), 0\n"
      : "=&v"(a), "=&v"(b), "+v"(address)
      :
      : "memory");
  out[t] = b - a;
}

int main() {
  std::vector<int> in(2 * N), got(N);
  for (int i = 0; i < 2 * N; ++i) in[i] = 3 * i;
  int* out = upload(got);
  both_buffers<<<1, N>>>(upload(in), out);
  CHECK(hipMemcpy(got.data(), out, N * sizeof(int), hipMemcpyDeviceToHost));
  return got != std::vector<int>(N, 3 * N);
}
