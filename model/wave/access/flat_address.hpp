// The address operands of FLAT, GLOBAL and SCRATCH instructions.
#pragma once

#include "model/wave/access/locate.hpp"

namespace wavecheck::wave {

// The vector address is operand `index`, and the scalar one, if there is one, the last. Takes the
// modifiers `offset` and `scale_offset`, which multiplies by the `bytes` that a lane moves.
Addresses flat_addresses(Lowering& lowering, Addresses::Form form, std::size_t index, u32 bytes);

}  // namespace wavecheck::wave
