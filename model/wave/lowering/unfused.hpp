#pragma once

#include <vector>

#include "model/wave/state/step.hpp"

namespace wavecheck::wave {

struct Function;

// What a step of a shortcut falls back on.
struct Unfused {
  std::vector<Step> fillers;  // earlier steps that fusing has dropped; they do not chain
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
