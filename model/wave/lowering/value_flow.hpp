// The effects that say how values flow through an arithmetic instruction.
#pragma once

#include "model/wave/interface/effects.hpp"

namespace wavecheck::wave {

// Sets Effects::accumulation and Effects::selects. A lane mask has `mask_dwords` registers.
void declare_value_flow(const isa::Instruction& instruction, u32 mask_dwords, Effects& effects);

}  // namespace wavecheck::wave
