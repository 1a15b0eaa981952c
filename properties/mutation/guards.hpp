// Decides whether a wave lacks a v_nop, an s_wait_alu or an s_wait_xcnt, without any code of the
// checkers. It knows instructions by their text alone, and looks back through what the wave has
// run.
#pragma once

#include <span>

#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"

namespace wavecheck::mutation {

// Only the rules that clang 22 keeps to count, since its code is the original.
struct Lacks {
  bool guard = false;
  bool source_for_replay = false;  // which the checkers hold to be disputed
};

Lacks lacks_in(const Target& target, std::span<const isa::Instruction* const> executed);

}  // namespace wavecheck::mutation
