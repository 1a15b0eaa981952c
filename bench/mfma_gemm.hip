// gfx942 only: c[m][n] = a[m][k] * transpose(bt[n][k]), fp16 in, fp32 out.
// Four waves compute a 128x128 tile in steps of 32 along k; a wave holds 2x2 blocks of 32x32.
//
// Layout of v_mfma_f32_32x32x8_f16, for element e of a lane's operand:
//   A[lane % 32][4 * (lane / 32) + e]
//   B[4 * (lane / 32) + e][lane % 32]
//   D[8 * (e / 4) + 4 * (lane / 32) + e % 4][lane % 32]
#include "hip_host.hpp"

using half4 __attribute__((vector_size(8), may_alias)) = _Float16;
using half8 __attribute__((vector_size(16), may_alias)) = _Float16;
using float16 __attribute__((vector_size(64))) = float;

__global__ void __launch_bounds__(256)
    mfma_gemm(const _Float16* a, const _Float16* bt, float* c, int n, int k) {
  // Rows are padded from 32 to 40 elements, which keeps them 16-byte aligned.
  alignas(16) __shared__ _Float16 as[128][40], bs[128][40];
  int t = int(threadIdx.x), wave = t / 64, lane = t % 64;
  int m0 = int(blockIdx.x * 128), n0 = int(blockIdx.y * 128);
  int wm = wave / 2 * 64, wn = wave % 2 * 64;
  int lo = lane % 32, hi = lane / 32 * 4;
  float16 acc[2][2] = {};
  for (int k0 = 0; k0 < k; k0 += 32) {
    for (int i = 0; i < 2; ++i) {
      int r = 64 * i + t / 4, p = t % 4 * 8;
      *(half8*)&as[r][p] = *(const half8*)&a[(m0 + r) * k + k0 + p];
      *(half8*)&bs[r][p] = *(const half8*)&bt[(n0 + r) * k + k0 + p];
    }
    __syncthreads();
    for (int p = 0; p < 32; p += 8)
      for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 2; ++j) {
          half4 ar = *(const half4*)&as[wm + 32 * i + lo][p + hi];
          half4 br = *(const half4*)&bs[wn + 32 * j + lo][p + hi];
          acc[i][j] = __builtin_amdgcn_mfma_f32_32x32x8f16(ar, br, acc[i][j], 0, 0, 0);
        }
    __syncthreads();
  }
  for (int i = 0; i < 2; ++i)
    for (int j = 0; j < 2; ++j)
      for (int e = 0; e < 16; ++e) {
        int row = m0 + wm + 32 * i + 8 * (e / 4) + hi + e % 4;
        c[row * n + n0 + wn + 32 * j + lo] = acc[i][j][e];
      }
}

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  MfmaGemm p(parse_scale(argc, argv));
  std::vector<_Float16> host_a(p.a.begin(), p.a.end()), host_bt(p.b.size());
  for (size_t i = 0; i < p.k; ++i)
    for (size_t j = 0; j < p.n; ++j) host_bt[j * p.k + i] = _Float16(p.b[i * p.n + j]);
  const DeviceArray a(host_a), bt(host_bt);
  const DeviceArray c(p.out);
  const Seconds seconds = timed_launch(mfma_gemm, grid(p.m / 128, p.n / 128), dim3(256), a.data(),
                                       bt.data(), c.data(), p.n, p.k);
  c.copy_to(p.out);
  return p.report(seconds);
}
