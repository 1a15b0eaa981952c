// arch: gfx1250
// flags: -O2 --exact-code
// clang 22 leaves this pair unpadded in its own code too, where it is hidden by default. The author
// of inline assembly can mend it.
// says: a transcendental began to read it
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

#ifdef FIXED
#define GUARD "v_nop\n"
#else
#define GUARD ""
#endif

__global__ void exp_and_clear(float* out) {
  float power;
  asm volatile(  // fault
      "v_mov_b32 v10, 1.0\n"
      "v_exp_f32 %0, v10\n" GUARD
      "v_dual_mov_b32 v10, 0 :: v_dual_mov_b32 v11, 0\n"
      "v_nop"
      : "=&v"(power)
      :
      : "v10", "v11");
  out[threadIdx.x] = power;
}

int main() {
  float got[32], *out;
  CHECK(hipMalloc(&out, sizeof got));
  exp_and_clear<<<1, 32>>>(out);
  CHECK(hipMemcpy(got, out, sizeof got, hipMemcpyDeviceToHost));
  return got[0] != 2;
}
