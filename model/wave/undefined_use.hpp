// What observers hear when an undefined value decides something.
#pragma once

#include "model/wave/types.hpp"

namespace wavecheck::wave {

struct UndefinedUse {
  enum class Kind { branch, address };

  Kind kind;
  LaneMask lanes;
};

}  // namespace wavecheck::wave
