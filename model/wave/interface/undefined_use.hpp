// What observers hear when an undefined value decides something, or an undefined or invalid one
// reaches the host.
#pragma once

#include "model/memory/address_space.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

struct UndefinedUse {
  // The last: a value that a kernel computed is stored in memory that the host shares.
  enum class Kind { branch, address, host };

  Kind kind;
  LaneMask lanes;
  u16 origin = 0;  // an Origin; report_undefined finds it if it is left out
  const memory::Allocation* allocation = nullptr;  // of that store
  u64 offset = 0;
};

// A NaN or an infinity that a kernel made is stored in memory that the host shares.
struct SharedFloat {
  LaneMask lanes;
  u16 birth;  // a memory::Birth
  const memory::Allocation* allocation;
  u64 offset;  // of its top byte
};

}  // namespace wavecheck::wave
