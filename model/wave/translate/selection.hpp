// From typed steps to those that the interpreter runs.
#pragma once

#include <vector>

#include "model/wave/fused/forms.hpp"
#include "model/wave/fused/scalar_sequence.hpp"
#include "model/wave/translate/typed_step.hpp"

namespace wavecheck::wave {

// Appends the step, after any that broadcast a source for it. A fused step needs the table.
void append_selected(std::vector<Step>& steps, const TypedStep& step, const FusedTable* table);

SequencePart sequence_part_of(const TypedStep& step);

}  // namespace wavecheck::wave
