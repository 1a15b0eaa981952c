// Library code often replaces an invalid float with a constant that stands for it:
//
//     v_cmp_class_f32 vcc, v1, s0          is the argument of sinf() finite?
//     v_cndmask_b32 v1, NaN, v2, vcc       if not, the result is a NaN of the library's own
//
// Such a constant takes over the mark. Any other constant masks the value away.
#pragma once

#include "model/wave/lowering/function.hpp"
#include "model/wave/state/float_marks.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// For a comparison, in a wave that has marks.
void note_nan_test(Wave& wave, const Function& function, const Step& step);

// For a select, whose results are at `chosen`. Adds to the marks of its result.
void follow_stand_ins(Wave& wave, const Step& step, const u32* chosen, MarkRow& marks);
// For a scalar select: the mark that one dword of its result takes over, if any.
Mark scalar_stand_in(Wave& wave, const Step& step, u32 dword, u32 chosen);

}  // namespace wavecheck::wave
