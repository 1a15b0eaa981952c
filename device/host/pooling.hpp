// Checks a pooling problem, and makes the arguments of the kernel.
#pragma once

#include "device/host/tensor.hpp"
#include "device/pooling/arguments.hpp"

namespace wavecheck::device {

struct PoolWindow {
  long long taps = 1, stride = 1, dilation = 1, pad_left = 0, pad_right = 0;

  // Zero if the window does not fit.
  [[nodiscard]] long long output_length(long long input_length) const;
};

struct PoolProblem {
  HostTensor input, output;  // N, [D,] H, W, C
  int* index = nullptr;
  std::vector<PoolWindow> windows;  // [D,] H, W
};

struct PoolLaunch {
  PoolArguments arguments;
  unsigned workgroups;
};

PoolLaunch plan_pooling(const PoolConfig& config, const PoolProblem& problem);

}  // namespace wavecheck::device
