// Loads and stores at random places of LDS, with no barrier: a histogram for each thread.
#include "hip_host.hpp"

constexpr unsigned kBins = wavecheck::bench::PrivateBins::kBins;

__global__ void private_bins(const unsigned* in, unsigned* fullest, unsigned threads,
                             unsigned steps) {
  __shared__ unsigned counts[kBins][256];
  unsigned t = threadIdx.x, i = blockIdx.x * 256 + t, most = 0;
  for (auto& bin : counts) bin[t] = 0;
  for (unsigned step = 0; step < steps; ++step)
    most = max(most, ++counts[in[step * threads + i]][t]);
  fullest[i] = most;
}

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  PrivateBins p(parse_scale(argc, argv));
  const DeviceArray in(p.in), fullest(p.out);
  const Seconds seconds = timed_launch(private_bins, grid(p.threads / 256), dim3(256), in.data(),
                                       fullest.data(), p.threads, p.steps);
  fullest.copy_to(p.out);
  return p.report(seconds);
}
