#pragma once

#include "model/wave/lowering/instruction_set.hpp"

namespace wavecheck::wave {

// The instructions of every chapter in this folder. The first call builds the table.
const InstructionSet& instruction_set();

}  // namespace wavecheck::wave
