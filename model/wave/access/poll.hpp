#pragma once

#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// For a located read that bypasses the caches: it may be how this wave waits for another.
void emit_poll(Lowering& lowering);

}  // namespace wavecheck::wave
