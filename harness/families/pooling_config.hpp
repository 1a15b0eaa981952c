// A config of the pooling family, with Composable Kernel's names: its rules and its source text.
#pragma once

#include "device/pooling/arguments.hpp"
#include "harness/families/parts.hpp"

namespace wavecheck::harness {

struct PoolingInstance {
  // The config's words must be known ones.
  PoolingInstance(const Config& config, const Machine& machine);

  // Named as tile_engine would: pool_fp16_2d_max_idx_nonan_128x1_1x1_128x1_2x1.
  [[nodiscard]] KernelSource source() const;
  [[nodiscard]] std::int64_t vector() const { return kernel.vector(static_cast<int>(in.bytes())); }

  Dtype in, out;
  device::PoolConfig kernel;
  std::int64_t wave_size;
};

ConfigSpace pooling_space();
Verdict pooling_refusal(const Config& config, const Machine& machine);

}  // namespace wavecheck::harness
