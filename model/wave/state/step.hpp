#pragma once

#include <array>

#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

struct Operation;
struct Wave;

// What the interpreter executes. A plain instruction is one step; modifiers, observers and
// definedness add steps around it, so that code without them pays nothing for them.
struct Step {
  // Returns the step to go on with, or null if the wave stops or yields.
  using Run = const Step*(Wave&, const Step*);
  // Ends a step by copying the active lanes of some staging rows to its destination.
  using Merge = const Step*(Wave&, const Step*, u32 rows);

  Run* run = nullptr;
  u16 dst = 0;  // a row or a slot, as are `carry` and `src`
  u16 carry = 0;
  std::array<u16, 4> src{};
  bool masked = false;    // lanes outside EXEC keep their value
  bool inverted = false;  // the lane mask that it makes
  std::array<u64, 2> constant{};
  const void* data = nullptr;
  const Operation* operation = nullptr;

  template <class T>
  [[nodiscard]] const T& payload() const {
    return *static_cast<const T*>(data);
  }
};

}  // namespace wavecheck::wave
