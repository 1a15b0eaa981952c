// Where a new value of an SGPR is not forwarded, so that its readers must wait until it has
// reached the register file.
#pragma once

#include <vector>

#include "model/check/waits/threat.hpp"

namespace wavecheck::check {

void add_sgpr_threats(const Target& target, const wave::Operation& first,
                      std::vector<Threat>& threats);

// LLVM tracks gfx12's unfinished writes of VCC in one record for both units and both halves, and
// leaves a wait out where one write displaces another from it.
//
// Whether the record holds a vector write after the instruction, given whether it did before.
bool leaves_vector_write_of_vcc(const wave::Operation& operation, bool before);
// Whether it is a threat that the record may lose.
bool concerns_vcc(const Threat& threat);
// Whether the second instruction drops that threat from the record. `after_vector_write` says that
// the record holds a vector write, which has come along another path.
bool makes_llvm_forget(const Encounter& at, bool after_vector_write);

}  // namespace wavecheck::check
