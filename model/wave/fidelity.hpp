#pragma once

#include <string>

#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"

namespace wavecheck::wave {

struct Fidelity {
  enum class Level { exact, approximate, unsupported };

  Level level = Level::exact;
  std::string note;  // the bound of an approximate instruction, or what is not supported
};

// How well the model executes this instruction, with these very operands and modifiers.
Fidelity fidelity_of(const Target& target, const isa::Instruction& instruction);

}  // namespace wavecheck::wave
