#pragma once

#include <span>

#include "model/wave/state/step.hpp"
#include "model/wave/state/variant.hpp"

namespace wavecheck::wave {

// The code of one loaded code object, as steps. Translator is the implementation; a running wave
// needs only this much of it.
class Program {
 public:
  virtual ~Program() = default;

  // The first step of the instruction at `address`, or null if that is outside the code.
  // Thread-safe; steps live as long as the program.
  virtual const Step* entry(u64 address, Variant variant, std::span<Observer* const> observers) = 0;
};

}  // namespace wavecheck::wave
