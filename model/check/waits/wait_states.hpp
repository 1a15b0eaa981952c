// The dependencies that the hardware of gfx9 does not check. Software must put enough wait states
// between the two instructions: any instruction is one, and `s_nop N` is N + 1.
//
// The numbers are those of the CDNA manuals' tables and of LLVM 22's GCNHazardRecognizer. Where the
// two differ, the smaller one holds.
#pragma once

#include <optional>
#include <string>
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
  u32 busy = 0;    // for so many, the next instruction for the XDL pipeline cannot be issued
};

std::vector<Threat> threats_of(const wave::Operation& first);

struct Need {
  u32 wait_states = 0;
  const char* use = "";    // "read by DPP"
  const char* cause = "";  // "a vector instruction wrote it"
};

Need need_between(const Target& target, const wave::Operation& first, const Threat& threat,
                  const wave::Operation& second);

// The wait states since a threat began, once `second` has run; nothing if it is over.
std::optional<u32> age_after(const wave::Operation& second, const Threat& threat, u32 age);

// The finding's message, for a `second` that has only `age` wait states, and its note at the first.
std::string hazard_message(const Threat& threat, const Need& need, u32 age,
                           const wave::Operation& second);
std::string hazard_note(const wave::Operation& first);

}  // namespace wavecheck::check
