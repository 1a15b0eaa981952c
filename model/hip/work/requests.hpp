// Turns a call's arguments into work, for a stream or a graph. What a GPU's runtime would refuse
// fails here, before anything is done.
#pragma once

#include "model/hip/state/process_state.hpp"
#include "model/hip/work/work.hpp"

namespace wavecheck::hip {

struct KernelArguments {
  void** pointers = nullptr;  // one to each
  void** extra = nullptr;     // or a list that holds one buffer with all
};

// hipMemcpy3DParms
struct Memcpy3D {
  struct Side {
    const void* array;
    Position origin;
    PitchedPointer memory;
  } source, destination;
  Extent extent;
  Direction direction;
};

void check_launch(ProcessState& hip, const runtime::Kernel& kernel,
                  const runtime::LaunchShape& shape);
LaunchRequest checked_launch(ProcessState& hip, const runtime::Kernel& kernel,
                             const runtime::LaunchShape& shape, KernelArguments arguments);

// A range that leaves its allocation is a finding too.
Copy checked(ProcessState& hip, const Copy& copy);
Copy checked(ProcessState& hip, const Memcpy3D& parameters);
Fill checked(ProcessState& hip, const Fill& fill);

Copy checked_to_symbol(ProcessState& hip, Address symbol, Address from, size_t bytes, size_t offset,
                       Direction direction);
Copy checked_from_symbol(ProcessState& hip, Address to, Address symbol, size_t bytes, size_t offset,
                         Direction direction);

inline Rows one_row(Address start, size_t bytes) { return {{start, bytes, bytes, 1}}; }

inline Copy linear_copy(Address to, Address from, size_t bytes,
                        Direction direction = Direction::inferred) {
  return {one_row(to, bytes), one_row(from, bytes), {bytes, 1, 1}, direction};
}

[[noreturn]] void refuse_array(const ProcessState& hip);

}  // namespace wavecheck::hip
