// arch: gfx942
// The matrix instruction is hidden in inline asm, so the compiler adds no wait states
// and the next vector instruction reads the accumulator too early.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int M = 16, K = 4;
using Acc = float __attribute__((ext_vector_type(4)));

__global__ void tile_gemm(const float* a, const float* b, float* out) {
  const int t = __builtin_amdgcn_workitem_id_x(), edge = t % M, group = t / M;
  const float x = a[edge * K + group], y = b[group * M + edge];
  Acc acc;
#ifdef FIXED
  acc = __builtin_amdgcn_mfma_f32_16x16x4f32(x, y, Acc{0, 0, 0, 0}, 0, 0, 0);
#else
  asm volatile("v_mfma_f32_16x16x4_f32 %0, %1, %2, 0" : "=&v"(acc) : "v"(x), "v"(y));  // fault
#endif
  for (int r = 0; r < 4; ++r) out[(group * 4 + r) * M + edge] = acc[r] + 1.0f;  // fault
}

int main() {
  float a[M * K], b[K * M], out[M * M], *d_a, *d_b, *d_out;
  for (int i = 0; i < M * K; ++i) a[i] = float(i % 7 + 1), b[i] = float(i % 5 + 1);
  CHECK(hipMalloc(&d_a, sizeof a));
  CHECK(hipMemcpy(d_a, a, sizeof a, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_b, sizeof b));
  CHECK(hipMemcpy(d_b, b, sizeof b, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  tile_gemm<<<1, 64>>>(d_a, d_b, d_out);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_a));
  CHECK(hipFree(d_b));
  CHECK(hipFree(d_out));
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < M; ++j) {
      float want = 1.0f;
      for (int k = 0; k < K; ++k) want += a[i * K + k] * b[k * M + j];
      if (out[i * M + j] != want) return 1;
    }
  return 0;
}
