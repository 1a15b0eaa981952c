#pragma once

#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// Follows the step that locates. If the read may be how this wave waits for another (may_poll),
// this watches it, and shortens the wave's turn when it gives the same value again.
void watch_if_polling(Lowering& lowering);
// The step that it emits.
const Step* watch_poll(Wave& wave, const Step* step);

}  // namespace wavecheck::wave
