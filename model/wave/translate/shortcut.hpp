// An instruction that only computes can do without its tracking steps while its sources are
// defined, and a common one can then be a single step.
#pragma once

#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// Whether all steps have a role, and EXEC is the same for all that work on rows.
bool only_computes(const Lowered& lowered);

// Steps that leave the same values in the registers as those of an instruction that only computes.
std::vector<Step> shortcut_of(Lowered& lowered, CpuLevel level, u32 lane_count);

}  // namespace wavecheck::wave
