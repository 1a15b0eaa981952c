// Launches a kernel that does nothing, and waits for it, many times. The times are for one launch.
#include "hip_host.hpp"

__global__ void empty() {}

int main() {
  using namespace wavecheck::bench;
  constexpr int kLaunches = 20000;
  HIP_CHECK(hipDeviceSynchronize());
  const Seconds all = timed([] {
    for (int i = 0; i < kLaunches; ++i) {
      empty<<<1, 64>>>();
      HIP_CHECK(hipGetLastError());
      HIP_CHECK(hipDeviceSynchronize());
    }
  });
  print_costs({all.wall / kLaunches, all.cpu / kLaunches});
}
