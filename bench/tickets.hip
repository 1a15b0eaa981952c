// Atomics that return a value, at random places: the first pass of a bucket sort.
#include "hip_host.hpp"

__global__ void tickets(const unsigned* bins, unsigned* counters, unsigned* drawn, int n) {
  int i = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) drawn[i] = atomicAdd(&counters[bins[i]], 1U);
}

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  Tickets p(parse_scale(argc, argv));
  const DeviceArray bins(p.in), counters(p.out), drawn(p.in);
  const Seconds seconds = timed_launch(tickets, grid(ceil_div(p.n, 256)), dim3(256), bins.data(),
                                       counters.data(), drawn.data(), p.n);
  counters.copy_to(p.out);
  return p.report(seconds);
}
