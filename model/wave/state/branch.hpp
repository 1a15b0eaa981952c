// The step of a direct branch is taken if the slot `src[0]` is zero, or with `inverted` if it is
// not. Its data is the target, and its first constant what it takes from the wave's budget.
#pragma once

#include "model/wave/state/chain.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// Every loop has a branch that costs, so that a wave which waits for another gives it a turn.
// Never returns null.
WAVECHECK_INLINE const Step* take_branch(Wave& wave, const Step* branch) {
  const Step* target = &branch->payload<Step>();
  wave.budget -= static_cast<i32>(branch->constant[0]);
  if (wave.budget >= 0) [[likely]]
    return target;
  wave.next = target;
  return &kLastStep;
}

}  // namespace wavecheck::wave
