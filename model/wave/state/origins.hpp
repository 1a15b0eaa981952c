// The events in a wave that give undefined bits their history.
#pragma once

#include "model/wave/observer.hpp"
#include "model/wave/origin.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// The step reads a byte that nothing has written. `allocation` is for global memory.
Origin read_unwritten(const Wave& wave, const Step* step, Space space, const Allocation* allocation,
                      u64 offset);

// The step computes with undefined bits. The first step to do so is remembered.
Origin computed_from(const Wave& wave, const Step* step, Origin origin);

}  // namespace wavecheck::wave
