#pragma once

#include "model/number/integers.hpp"

namespace wavecheck::wave {

// Bit i stands for lane i.
using LaneMask = u64;
constexpr u32 kMaxLanes = 64;

struct Dim3 {
  u32 x = 1, y = 1, z = 1;

  [[nodiscard]] constexpr u64 volume() const { return u64{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

// Which wave of a launch.
struct WaveId {
  Dim3 workgroup{0, 0, 0};
  u32 wave = 0;
};

}  // namespace wavecheck::wave
