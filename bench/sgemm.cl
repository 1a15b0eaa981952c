// A 16x16 block computes a 64x64 tile of c in steps of 16 along k; a thread holds 4x4 of it.
kernel void sgemm(global const float* a, global const float* b, global float* c, int n, int k) {
  local float as[16][64], bs[16][64];
  int tx = (int)get_local_id(0), ty = (int)get_local_id(1);
  int m0 = (int)(get_group_id(0) * 64), n0 = (int)(get_group_id(1) * 64);
  float acc[4][4] = {{0}};
  for (int k0 = 0; k0 < k; k0 += 16) {
    for (int i = 0; i < 4; ++i) {
      as[tx][ty + 16 * i] = a[(m0 + ty + 16 * i) * k + k0 + tx];
      bs[ty][tx + 16 * i] = b[(k0 + ty) * n + n0 + tx + 16 * i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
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
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int i = 0; i < 4; ++i)
#pragma unroll
    for (int j = 0; j < 4; ++j) c[(m0 + 4 * ty + i) * n + n0 + 4 * tx + j] = acc[i][j];
}
