#pragma once

#include <array>
#include <vector>

#include "model/wave/state/step.hpp"

namespace wavecheck::wave {

struct Function;

// The steps that do all of a common instruction at once. Such a step
// - takes its uniform sources from slots, or-ed with FusedConstants, and a flag from a lane mask;
// - writes a flag or a carry to the lane mask in the slot `carry`, and rows under EXEC.
// Baseline x86-64 has none, so that tests can compare them with the steps that they stand for.
struct FusedForms {
  static constexpr u32 kMostSources = 3;
  // Bit i of the index says that source i is uniform. Null if there is no such form.
  using ByUniform = std::array<Step::Run*, 1 << kMostSources>;

  std::array<ByUniform, 2> avx2, avx512;  // for 32 and for 64 lanes
  // The step may give up. Its data is then an Unfused.
  bool doubts;
};

// One for each source, with its sign extended. A step with a float result gives up if the bits of
// its magnitude are greater than the last.
using FusedConstants = std::array<i32, 4>;

// What a step of a shortcut falls back on.
struct Unfused {
  std::vector<Step> fillers;  // the instruction's earlier steps that fill rows from slots
  Step step;
  // As in Role. If the step makes a NaN or an infinity, the wave leaves the shortcut and goes on at
  // this position among the tracked steps of the same stretch.
  const Function* watched = nullptr;
  const std::vector<Step>* tracked = nullptr;
  std::size_t position = 0;
};

// The fillers, and then the step.
const Step* run_unfused(Wave& wave, const Step* step);
// The step alone, which is watched.
const Step* run_watched(Wave& wave, const Step* step);

}  // namespace wavecheck::wave
