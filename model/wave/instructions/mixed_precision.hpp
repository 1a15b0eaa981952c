// A multiply-add in 32 bits, whose sources and result may each be a 16-bit float. Cards round
// a 16-bit result once, where the pseudocode rounds twice.
#pragma once

#include "model/wave/alu/vector_op.hpp"

namespace wavecheck::wave {

// Adds `whole`, and the forms that write a half of the type `narrow` by `narrowing_fma`.
void add_mixed_fma(InstructionSet& set, std::string_view whole, const std::string& narrow,
                   const VectorOp& widen, const VectorOp& narrowing_fma);

}  // namespace wavecheck::wave
