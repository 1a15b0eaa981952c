// One block of 256 threads per row, with LDS trees for the maximum and the sum.
#include "hip_host.hpp"

__global__ void softmax(const float* in, float* out, int cols) {
  __shared__ float part[256];
  int t = int(threadIdx.x);
  int row = int(blockIdx.x * unsigned(cols));

  float top = -INFINITY;
  for (int j = t; j < cols; j += 256) top = fmaxf(top, in[row + j]);
  part[t] = top;
  __syncthreads();
  for (int s = 128; s > 0; s >>= 1) {
    if (t < s) part[t] = fmaxf(part[t], part[t + s]);
    __syncthreads();
  }
  top = part[0];
  __syncthreads();  // Every thread reads part[0] before it is reused.

  float sum = 0;
  for (int j = t; j < cols; j += 256) {
    float e = expf(in[row + j] - top);
    out[row + j] = e;
    sum += e;
  }
  part[t] = sum;
  __syncthreads();
  for (int s = 128; s > 0; s >>= 1) {
    if (t < s) part[t] += part[t + s];
    __syncthreads();
  }
  float inverse = 1.0f / part[0];
  for (int j = t; j < cols; j += 256) out[row + j] *= inverse;
}

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  Softmax p(parse_scale(argc, argv));
  const DeviceArray in(p.in), out(p.out);
  const Seconds seconds =
      timed_launch(softmax, grid(p.rows), dim3(256), in.data(), out.data(), p.cols);
  out.copy_to(p.out);
  return p.report(seconds);
}
