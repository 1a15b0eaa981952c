#pragma once

#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

// Each launch draws its order of waves anew, from the run's seed and its own number. So a saved
// launch takes the same order again as the first launch of a run with this seed.
constexpr u64 seed_of_launch(u64 seed, u64 dispatch_id) {
  return seed == 0 ? 0 : seed + dispatch_id * 0x9e3779b97f4a7c15;
}

}  // namespace wavecheck::wave
