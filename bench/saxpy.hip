// Streaming: one element per thread.
#include "hip_host.hpp"

__global__ void saxpy(const float* x, float* y, float a, int n) {
  int i = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) y[i] = a * x[i] + y[i];
}

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  Saxpy p(parse_scale(argc, argv));
  const DeviceArray x(p.x), y(p.out);
  const Seconds seconds =
      timed_launch(saxpy, grid(ceil_div(p.n, 256)), dim3(256), x.data(), y.data(), p.a, p.n);
  y.copy_to(p.out);
  return p.report(seconds);
}
