// Steps that carry undefined bits, and the marks of made floats, through the step after them.
//
// The bitwise and carry rules need no second statement of an instruction. They run it with each
// source's undefined bits all clear and all set; a result bit that changes is undefined.
#pragma once

#include "model/wave/lowering/function.hpp"
#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// These emit the step that tracks `step`, which is to follow and applies `function`. The first
// returns what its Role::watched is to be.
const Function* track_lane_function(Lowering& lowering, const Function& function, const Step& step);
void track_scalar_function(Lowering& lowering, const Function& function, const Step& step);

// Describes a step that only moves bits: it shifts and masks one source into another.
struct BitRoute {
  u8 left = 0;
  u8 right = 0;
  bool sign_extends = false;
  u32 mask = ~0U;
};
// Quicker than track_lane_function, for what 16-bit code does all the time.
void track_bit_route(Lowering& lowering, Row dst, Row source, BitRoute route, Row rest = kZeroRow);

// To follow each step that writes slots. An undefined bit of EXEC decides which lanes run, so this
// reports it once and takes it as defined. Between instructions, EXEC is thus always defined.
void watch_exec(Lowering& lowering, Slot written);

}  // namespace wavecheck::wave
