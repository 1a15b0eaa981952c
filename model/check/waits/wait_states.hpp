// The dependencies that the hardware of gfx9 does not check. Software must put enough wait states
// between the two instructions: any instruction is one, and `s_nop N` is N + 1.
//
// The numbers are those of the CDNA manuals' tables and of LLVM 22's GCNHazardRecognizer. Where the
// two differ, the smaller one holds.
#pragma once

#include <vector>

#include "model/check/waits/threat.hpp"

namespace wavecheck::check {

void add_wait_state_threats(const Target& target, const wave::Operation& first,
                            std::vector<Threat>& threats);

}  // namespace wavecheck::check
