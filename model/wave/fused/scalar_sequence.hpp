// Compilers steer EXEC with runs of scalar moves and logic that end in a branch. Each of these
// steps does less work than it takes to reach it, so one function runs up to four of them.
#pragma once

#include <span>

#include "model/wave/lowering/op.hpp"
#include "model/wave/state/step.hpp"

namespace wavecheck::wave {

// What a step is as a part of a sequence, in which it sets no SCC.
struct SequencePart {
  Op op = Op::other;
  u8 dwords = 0;  // none for a branch that is always taken
};

// A function for the first of some steps that lie in a row, which runs as many of them as it can.
// Null if it can run none.
Step::Run* sequence_for(std::span<const SequencePart> parts);

}  // namespace wavecheck::wave
