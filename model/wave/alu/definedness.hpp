// Steps that carry undefined bits through the step after them. Their payload is its Function.
//
// The bitwise and carry rules need no second statement of an instruction. They run it with each
// source's undefined bits all clear and all set; a result bit that changes is undefined.
#pragma once

#include "model/wave/state/step.hpp"

namespace wavecheck::wave {

const Step* track_lane_function(Wave& wave, const Step* step);
const Step* track_scalar_function(Wave& wave, const Step* step);

// An undefined bit of EXEC decides which lanes run. Reports it once, and takes it as defined.
const Step* check_exec(Wave& wave, const Step* step);

}  // namespace wavecheck::wave
