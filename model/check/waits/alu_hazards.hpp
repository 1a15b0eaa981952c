// The dependencies between arithmetic instructions that RDNA and gfx1250 do not check. Software
// must put other vector instructions between the two, or an s_wait_alu.
//
// The facts are those of AMD's manuals for WMMA, and of LLVM's GCNHazardRecognizer and
// AMDGPUWaitSGPRHazards for the rest.
#pragma once

#include <vector>

#include "model/check/waits/threat.hpp"

namespace wavecheck::check {

void add_alu_threats(const Target& target, const wave::Operation& first,
                     std::vector<Threat>& threats);

}  // namespace wavecheck::check
