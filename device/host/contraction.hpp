// Checks a contraction problem, and makes the arguments of the kernels.
#pragma once

#include "device/contraction/arguments.hpp"
#include "device/host/tensor.hpp"

namespace wavecheck::device {

struct ContractionProblem {
  HostTensor a, b, e;             // [G..., M..., K...], [G..., N..., K...] and [G..., M..., N...]
  std::vector<HostTensor> ds;     // of E's lengths; a stride of 0 broadcasts
  long long k_batch = 1;          // how many ways K is split
  long long most_workgroups = 1;  // of a persistent kernel: as many as the device holds at once
};

struct ContractionLaunch {
  ContractionArguments arguments;
  unsigned workgroups;  // of `contract`
  // With split_k, arguments.partial_sums.data must be set to this much memory, in any state, and
  // `finish_splits` is launched second.
  unsigned long long workspace_bytes = 0;
  unsigned finishing_workgroups = 0;
};

ContractionLaunch plan_contraction(const ContractionConfig& config,
                                   const ContractionProblem& problem);

}  // namespace wavecheck::device
