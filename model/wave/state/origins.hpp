// Records where undefined bits come from: the load that read them, and the first computation.
#pragma once

#include "model/memory/origin.hpp"
#include "model/wave/interface/observer.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// The step reads a byte that nothing has written. `allocation` is for global memory.
memory::Origin read_unwritten(const Wave& wave, const Step* step, Space space,
                              const memory::Allocation* allocation, u64 offset);

// The step computes with undefined bits. The first step to do so is remembered.
memory::Origin computed_from(const Wave& wave, const Step* step, memory::Origin origin);

}  // namespace wavecheck::wave
