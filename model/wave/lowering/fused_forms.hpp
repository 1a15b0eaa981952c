#pragma once

#include <array>

#include "model/wave/state/step.hpp"

namespace wavecheck::wave {

// The steps that do all of a common instruction at once. Such a step
// - takes its uniform sources from slots, or-ed with FusedConstants, and a flag from a lane mask;
// - writes a flag or a carry to the lane mask in the slot `carry`, and rows under EXEC.
// Baseline x86-64 has none, so that tests can compare them with the steps that they stand for.
struct FusedForms {
  static constexpr u32 kMostSources = 3;
  // Bit i of the index says that source i is uniform. Null if there is no such form.
  using ByUniform = std::array<Step::Run*, 1 << kMostSources>;

  std::array<ByUniform, 2> avx2, avx512;  // for 32 and for 64 lanes
  // The step may give up. Then it runs the steps that its data points to.
  bool doubts;
};

// One for each source, with its sign extended.
using FusedConstants = std::array<i32, 4>;

}  // namespace wavecheck::wave
