// arch: gfx90a gfx950
// says: read by a DPP instruction 0 wait states after
// The second step of a reduction in inline asm reads the first one's result through DPP at once.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

#ifdef FIXED
#define PAUSE "s_nop 1\n"
#else
#define PAUSE ""
#endif
#define ADD(lanes) "v_add_u32_dpp %0, %0, %0 quad_perm:" lanes " row_mask:0xf bank_mask:0xf\n"
constexpr int N = 64;

__global__ void sum_quads(const int* in, int* out) {
  const int t = __builtin_amdgcn_workitem_id_x();
  int sum = in[t];
  asm volatile("s_nop 1\n" ADD("[1,0,3,2]") PAUSE ADD("[2,3,0,1]") : "+v"(sum));  // fault
  out[t] = sum;
}

int main() {
  int in[N], out[N], *d_in, *d_out;
  for (int i = 0; i < N; ++i) in[i] = i * i;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  sum_quads<<<1, N>>>(d_in, d_out);
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  for (int i = 0; i < N; ++i)
    if (out[i] != in[i] + in[i ^ 1] + in[i ^ 2] + in[i ^ 3]) return 1;
  return 0;
}
