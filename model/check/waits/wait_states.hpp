// The dependencies that the hardware of gfx9 does not check. Software must put enough wait states
// between the two instructions: any instruction is one, and `s_nop N` is N + 1.
//
// The numbers are those of the CDNA manuals' tables and of LLVM 22's GCNHazardRecognizer. Where the
// two differ, the smaller one holds.
#pragma once

#include <vector>

#include "model/target/target.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

// How many it puts between its neighbours.
u32 wait_states_of(const wave::Operation& operation);

// Something that an instruction leaves unfinished.
struct Threat {
  enum class Kind : u8 {
    vector_result,
    scalar_result,  // of a vector instruction
    matrix_result,
    matrix_accumulator,  // is still being read
    double_matrix,
    store_data,  // is still being read
    m0,
    hardware_register,
  };

  Kind kind;
  wave::RegisterRange registers{};
  u32 window = 0;  // no rule asks for more wait states than this
};

std::vector<Threat> threats_of(const wave::Operation& first);

struct Need {
  u32 wait_states = 0;
  const char* use = "";    // "read by DPP"
  const char* cause = "";  // "a vector instruction wrote it"
};

Need need_between(const Target& target, const wave::Operation& first, const Threat& threat,
                  const wave::Operation& second);

// The matrix unit keeps its own order, so only its last use of a register counts.
bool supersedes(const wave::Operation& second, const Threat& threat);

}  // namespace wavecheck::check
