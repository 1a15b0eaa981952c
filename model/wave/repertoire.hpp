#pragma once

#include <map>
#include <string>

#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"

namespace wavecheck::wave {

// For each mnemonic of the target, one instruction with plain operands: one that runs, if any does.
std::map<std::string, isa::Instruction> repertoire_of(const Target& target);

}  // namespace wavecheck::wave
