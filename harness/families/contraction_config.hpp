// A config of the contraction family, with Composable Kernel's names: its rules and its source
// text.
#pragma once

#include "device/contraction/arguments.hpp"
#include "harness/families/parts.hpp"
#include "reference/contraction.hpp"

namespace wavecheck::harness {

struct ContractionInstance {
  // The config's words must be known ones.
  ContractionInstance(const Config& config, const Machine& on);

  // Named as tile_engine would, but for the scheduler:
  // batched_contraction_fp16_rcr_compv4_cshuffle_False_False_False_True_64x192x64_2x2x1_32x32x8.
  // The entry is "contract" or "finish_splits".
  [[nodiscard]] KernelSource source(std::string_view entry) const;
  [[nodiscard]] std::string text() const;

  [[nodiscard]] std::int64_t threads() const {
    return kernel.m.warps * kernel.n.warps * machine->wave_size;
  }
  // What a thread holds of the sums, and of A and B on their way to LDS.
  [[nodiscard]] std::int64_t sums() const { return kernel.m.tile * kernel.n.tile / threads(); }
  [[nodiscard]] std::int64_t staged_elements() const;
  // The Ds alternate between two types.
  [[nodiscard]] const Dtype& d(std::size_t number) const { return number % 2 == 0 ? even_d : out; }
  // Null for plain multiply-adds, or if the machine has none that fits.
  [[nodiscard]] const MatrixShape* matrix_shape() const;

  const Machine* machine;
  Dtype in, out, even_d;
  std::size_t d_count;
  reference::Combination op;
  bool a_adds_one, b_adds_one;
  std::string_view layout, pipeline;
  device::ContractionConfig kernel;
};

ConfigSpace contraction_space();
Verdict contraction_refusal(const Config& config, const Machine& machine);

}  // namespace wavecheck::harness
