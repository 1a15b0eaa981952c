#pragma once

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/interface/observer.hpp"
#include "model/wave/state/mode.hpp"

namespace wavecheck::wave {

// What is decided when code is translated rather than when it runs. What follows an instruction
// that changes MODE is another variant of the code.
struct Variant {
  u32 wave_size;
  Mode mode = kDefaultMode;
  Observer::Needs needs;
  CpuLevel level = CpuLevel::baseline;
  bool register_ecc = true;

  bool operator==(const Variant&) const = default;
};

}  // namespace wavecheck::wave
