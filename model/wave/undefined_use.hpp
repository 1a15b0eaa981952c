// What observers hear when an undefined value decides something, or reaches the host.
#pragma once

#include "model/wave/types.hpp"

namespace wavecheck::wave {

struct Allocation;

struct UndefinedUse {
  // The last: a value that a kernel computed is stored in memory that the host shares.
  enum class Kind { branch, address, host };

  Kind kind;
  LaneMask lanes;
  u16 origin = 0;                          // an Origin; report_undefined finds it if it is left out
  const Allocation* allocation = nullptr;  // of that store
  u64 offset = 0;
};

}  // namespace wavecheck::wave
