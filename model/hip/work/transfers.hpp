// When a copy or a fill makes the host wait. That depends on the memory more than on the call's
// name.
#pragma once

#include "model/hip/state/process_state.hpp"
#include "model/hip/work/work.hpp"

namespace wavecheck::hip {

// HIP has other rules for its 2D and 3D copies, and for hipMemcpyPeer.
enum class CopyForm { linear, pitched, peer };

// Where a copy or fill goes, and whether its call is one of the ...Async ones.
struct Queueing {
  StreamHandle stream{};
  bool is_async = false;
};

inline Queueing async_in(StreamHandle stream) { return {stream, true}; }

// These submit checked work, and wait for it if HIP does.
void transfer(ProcessState& hip, const Copy& copy, CopyForm form, Queueing queueing);
void transfer(ProcessState& hip, const Fill& fill, Queueing queueing);

}  // namespace wavecheck::hip
