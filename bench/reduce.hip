// A block sums 256 elements with an LDS tree and adds the sum to the total atomically.
#include "hip_host.hpp"

__global__ void reduce(const unsigned* in, unsigned* total, int n) {
  __shared__ unsigned part[256];
  int t = int(threadIdx.x);
  int i = int(blockIdx.x * 256 + threadIdx.x);
  part[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int s = 128; s > 0; s >>= 1) {
    if (t < s) part[t] += part[t + s];
    __syncthreads();
  }
  if (t == 0) atomicAdd(total, part[0]);
}

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  Reduce p(parse_scale(argc, argv));
  const DeviceArray in(p.in), total(p.out);
  const Seconds seconds =
      timed_launch(reduce, grid(ceil_div(p.n, 256)), dim3(256), in.data(), total.data(), p.n);
  total.copy_to(p.out);
  return p.report(seconds);
}
