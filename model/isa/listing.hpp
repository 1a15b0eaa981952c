// Lists instructions: those of a target, or those in a code object.
#pragma once

#include <functional>
#include <vector>

#include "model/isa/code_object.hpp"
#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"

namespace wavecheck::isa {

// One instruction, with plain operands, for each mnemonic that LLVM decodes for the target; sorted.
std::vector<Instruction> sample_instructions(const Target& target);

// Visits the instructions of every function, without the padding between functions.
void for_each_instruction(const CodeObject& code, const Target& target,
                          const std::function<void(const Instruction&)>& visit);

}  // namespace wavecheck::isa
