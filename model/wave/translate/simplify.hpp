// Rewrites a step that is being fused in terms of the operations that have fused forms.
#pragma once

#include "model/wave/translate/typed_step.hpp"

namespace wavecheck::wave {

// What the steps that a fused step has absorbed did to its sources.
struct Modifiers {
  u32 negated = 0;  // a bit for each source
  bool high_half = false;
};

// The sign bit of the sources, if the operation can negate them itself; otherwise 0.
u32 absorbed_sign(Op op);

// False if the step has no fused form with these sources.
bool simplify(TypedStep& step, Modifiers modifiers);

}  // namespace wavecheck::wave
