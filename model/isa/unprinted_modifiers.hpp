// From gfx11 on, the modifier bits of VOP3 that LLVM refuses, or drops, on integer instructions.
// The card takes them all: `abs` and `neg` act on an integer's top bit. It also ignores the
// fields of a source that an instruction lacks, where LLVM wants zeros.
#pragma once

#include <array>

#include "model/isa/instruction.hpp"

namespace wavecheck::isa {

// An instruction has this modifier if it has any that its text lacks, so that code which knows
// nothing of them refuses it.
constexpr std::string_view kUnprinted = "unprinted";

// The first eight bytes with ever fewer modifiers, to try in turn if LLVM refuses them.
std::array<std::uint64_t, 2> plainer_encodings(std::uint64_t bits);

// Adds what `instruction.bits` has and the text had not. Returns false if the bits that were
// `hidden` from LLVM are no mere modifiers.
bool restore_modifiers(Instruction& instruction, std::uint64_t hidden);

}  // namespace wavecheck::isa
