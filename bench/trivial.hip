// The least that a HIP program can do: its running time is the cost of starting and ending.
#include "hip_host.hpp"

__global__ void answer(int* out) { *out = 42; }

int main() {
  using namespace wavecheck::bench;
  Result<int> result{{0}, {42}};
  const DeviceArray out(result.out);
  const Seconds seconds = timed_launch(answer, grid(1), dim3(1), out.data());
  out.copy_to(result.out);
  return result.report(seconds);
}
