// An instruction that only computes can do without its tracking steps while its sources are
// defined, and a frequent one can then be a single step.
#pragma once

#include "model/wave/fused/forms.hpp"
#include "model/wave/lowering/lowering.hpp"
#include "model/wave/translate/typed_step.hpp"

namespace wavecheck::wave {

// Whether all steps have a role, and no step that works on rows follows a lasting change of EXEC.
// A direct branch counts too.
bool only_computes(const Lowered& lowered);

// Steps that leave the same values in the registers as those of an instruction that only computes.
// Without a table, none is fused. What they point to joins the instruction's payloads.
std::vector<TypedStep> shortcut_of(Lowered& lowered, const FusedTable* table);

}  // namespace wavecheck::wave
