// When a copy or a fill makes the host wait. That depends on the memory more than on the call's
// name.
#pragma once

#include "model/hip/state/process_state.hpp"
#include "model/hip/work/work.hpp"

namespace wavecheck::hip {

// HIP has other rules for its 2D and 3D copies.
enum class CopyForm { linear, pitched };

// These submit checked work, and wait for it if HIP does.
void transfer(ProcessState& hip, const Copy& copy, CopyForm form, StreamHandle stream);
void transfer(ProcessState& hip, const Fill& fill, StreamHandle stream);

}  // namespace wavecheck::hip
