// A 32x8 block transposes one 32x32 tile through padded LDS.
#include "hip_host.hpp"

__global__ void transpose(const float* in, float* out, int rows, int cols) {
  __shared__ float tile[32][33];
  int tx = int(threadIdx.x), ty = int(threadIdx.y);
  int r0 = int(blockIdx.x * 32), c0 = int(blockIdx.y * 32);
  for (int j = ty; j < 32; j += 8)
    if (r0 + j < rows && c0 + tx < cols) tile[j][tx] = in[(r0 + j) * cols + c0 + tx];
  __syncthreads();
  for (int j = ty; j < 32; j += 8)
    if (c0 + j < cols && r0 + tx < rows) out[(c0 + j) * rows + r0 + tx] = tile[tx][j];
}

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  Transpose p(parse_scale(argc, argv));
  const DeviceArray in(p.in), out(p.out);
  const Seconds seconds = timed_launch(transpose, grid(ceil_div(p.rows, 32), ceil_div(p.cols, 32)),
                                       dim3(32, 8), in.data(), out.data(), p.rows, p.cols);
  out.copy_to(p.out);
  return p.report(seconds);
}
