// Carries the marks of NaNs and infinities (state/float_marks.hpp) through a step that applies a
// Function. The functions here are called before that step, unless they say that they run it.
#pragma once

#include "model/wave/lowering/function.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// Whether its result can be a NaN or an infinity that it was not given.
bool may_make_invalid_floats(const Function& function);

// For such a function. Runs the step, marks its result, and returns the next step.
const Step* compute_and_mark(Wave& wave, const Function& function, const Step& step);
// Whether the step, which has run and has not overwritten a source, made one in an active lane.
bool has_made_invalid_floats(Wave& wave, const Function& function, const Step& step);

// For other functions, in a wave that has marks.
void follow_lane_marks(Wave& wave, const Function& function, const Step& step);
void follow_scalar_marks(Wave& wave, const Function& function, const Step& step);

// Runs the step in all lanes, with its result and its carry going to these rows and the next two.
const u32* try_step(Wave& wave, Step step, Row rows);

}  // namespace wavecheck::wave
