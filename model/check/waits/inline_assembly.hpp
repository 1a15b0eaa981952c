#pragma once

#include "model/finding/finding.hpp"

namespace wavecheck::check {

// Whether the instruction at this place was typed into an `asm` statement. Machine code does not
// show that, so this reads the source, and is false if there is none, or if a macro hides the
// statement.
bool is_inline_assembly(const finding::Location& location);

}  // namespace wavecheck::check
