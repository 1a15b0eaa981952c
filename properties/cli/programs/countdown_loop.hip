// An unsigned counter is never below 0, so the kernel never ends. It is no deadlock: it makes
// progress for ever. With an argument, the program has a handler for SIGINT that lets it go on.
#include <hip/hip_runtime.h>

#include <csignal>

__global__ void sum_down(unsigned* values, unsigned high, unsigned low) {
  unsigned sum = 0;
  for (unsigned i = high; i >= low; --i) sum += values[i % 64];  // loop
  values[64] = sum;
}

int main(int argc, char** /*argv*/) {
  // A test runner in the background ignores it.
  std::signal(SIGINT, SIG_DFL);
  if (argc > 1) std::signal(SIGINT, [](int) {});
  unsigned* values = nullptr;
  if (hipMalloc(&values, 512) != hipSuccess || hipMemset(values, 1, 512) != hipSuccess) return 1;
  sum_down<<<1, 1>>>(values, 10, 0);
  return hipDeviceSynchronize();
}
