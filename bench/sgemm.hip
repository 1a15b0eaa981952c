// A 16x16 block computes a 64x64 tile of c in steps of 16 along k; a thread holds 4x4 of it.
#include "hip_host.hpp"

__global__ void sgemm(const float* a, const float* b, float* c, int n, int k) {
  __shared__ float as[16][64], bs[16][64];
  int tx = int(threadIdx.x), ty = int(threadIdx.y);
  int m0 = int(blockIdx.x * 64), n0 = int(blockIdx.y * 64);
  float acc[4][4] = {{0}};
  for (int k0 = 0; k0 < k; k0 += 16) {
    for (int i = 0; i < 4; ++i) {
      as[tx][ty + 16 * i] = a[(m0 + ty + 16 * i) * k + k0 + tx];
      bs[ty][tx + 16 * i] = b[(k0 + ty) * n + n0 + tx + 16 * i];
    }
    __syncthreads();
    for (int p = 0; p < 16; ++p) {
      float ar[4], br[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        ar[i] = as[p][4 * ty + i];
        br[i] = bs[p][4 * tx + i];
      }
#pragma unroll
      for (int i = 0; i < 4; ++i)
#pragma unroll
        for (int j = 0; j < 4; ++j) acc[i][j] += ar[i] * br[j];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 4; ++i)
#pragma unroll
    for (int j = 0; j < 4; ++j) c[(m0 + 4 * ty + i) * n + n0 + 4 * tx + j] = acc[i][j];
}

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  Sgemm p(parse_scale(argc, argv));
  const DeviceArray a(p.a), b(p.b), c(p.out);
  const Seconds seconds = timed_launch(sgemm, grid(p.m / 64, p.n / 64), dim3(16, 16), a.data(),
                                       b.data(), c.data(), p.n, p.k);
  c.copy_to(p.out);
  return p.report(seconds);
}
