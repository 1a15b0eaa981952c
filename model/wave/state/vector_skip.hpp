// MODE.VSKIP, which s_setvskip sets. While it is on, only scalar instructions are issued: the
// others do nothing, and join no counter.
#pragma once

#include "model/wave/state/mode.hpp"

namespace wavecheck::wave {

constexpr u32 kVectorSkip = 1U << 28;

inline bool skips_vector_instructions(Mode mode) { return (mode.bits & kVectorSkip) != 0; }

}  // namespace wavecheck::wave
