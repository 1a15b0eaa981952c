#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"
#include "model/wave/interface/fidelity.hpp"

namespace wavecheck::wave {

// How well the model executes this instruction, with these very operands and modifiers.
Fidelity fidelity_of(const Target& target, const isa::Instruction& instruction,
                     std::optional<std::uint32_t> wave_size = {});

// For each mnemonic of the target, one instruction with plain operands: one that runs, if any does.
std::map<std::string, isa::Instruction> repertoire_of(const Target& target);

}  // namespace wavecheck::wave
