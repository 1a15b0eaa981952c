// NHWC 3x3 maximum, stride 2, padding 1: one output per thread, divisors known only at run time.
#include "hip_host.hpp"

__global__ void maxpool(const float* in, float* out, int h, int w, int c, int oh, int ow,
                        int total) {
  int i = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= total) return;
  int k = i % c, ox = i / c % ow, oy = i / c / ow % oh, n = i / c / ow / oh;
  float best = -INFINITY;
  for (int dy = 0; dy < 3; ++dy)
    for (int dx = 0; dx < 3; ++dx) {
      int y = 2 * oy - 1 + dy, x = 2 * ox - 1 + dx;
      if (y >= 0 && y < h && x >= 0 && x < w) best = fmaxf(best, in[((n * h + y) * w + x) * c + k]);
    }
  out[i] = best;
}

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  Maxpool p(parse_scale(argc, argv));
  const DeviceArray in(p.in), out(p.out);
  const Seconds seconds = timed_launch(maxpool, grid(ceil_div(p.total, 256)), dim3(256), in.data(),
                                       out.data(), p.h, p.w, p.c, p.oh, p.ow, p.total);
  out.copy_to(p.out);
  return p.report(seconds);
}
