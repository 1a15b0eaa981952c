// Records where undefined bits come from: the load that read them, and the first computation.
// Likewise for values from inactive lanes, and for NaNs and infinities.
#pragma once

#include <span>
#include <string_view>

#include "model/memory/made_floats.hpp"
#include "model/memory/origin.hpp"
#include "model/wave/interface/observer.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// The step reads a byte that nothing has written. `allocation` is for global memory.
memory::Origin read_unwritten(const Wave& wave, const Step* step, Space space,
                              const memory::Allocation* allocation, u64 offset);

// The step computes with undefined bits. The first step to do so is remembered.
memory::Origin computed_from(const Wave& wave, const Step* step, memory::Origin origin);

// The step takes a value from `source_lane`, which is inactive.
memory::Origin read_inactive_lane(Wave& wave, const Step* step, u32 source_lane);

// The step makes a NaN or an infinity. The fields are those of memory::FloatBirth.
struct FloatFault {
  memory::FloatBirth::Cause cause;
  double result;
  std::string_view format;
  std::span<const double> operands;
  memory::Birth infinity = 0;
};
memory::Birth record_birth(const Wave& wave, const Step* step, const FloatFault& fault);

// The step stores such a value in global memory. Gives a MadeFloat::store.
u16 record_float_store(const Wave& wave, const Step* step);

}  // namespace wavecheck::wave
