// Lists instructions: those of a target, or those in a code object.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/isa/code_object.hpp"
#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"

namespace wavecheck::isa {

// In these lists each half of a dual issue stands alone, under its own printed mnemonic.
using VisitInstruction = std::function<void(const std::string& mnemonic, const Instruction&)>;

// A few instructions, the plainest first, for each mnemonic that LLVM decodes for the target. Not
// all of their operands make sense.
std::map<std::string, std::vector<Instruction>> sample_instructions(const Target& target);

// Whether it is what fills the room between functions: s_code_end, or no instruction at all.
bool is_padding(const Instruction& instruction);

// The size of wave to decode its functions for, where no launch says: that of its first kernel.
std::uint32_t wave_size_of(const CodeObject& code, const Target& target);

// Visits the instructions of every function, without the padding between functions.
void for_each_instruction(const CodeObject& code, const Target& target,
                          const VisitInstruction& visit);

}  // namespace wavecheck::isa
