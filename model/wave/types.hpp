#pragma once

#include <cstdint>

namespace wavecheck::wave {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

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
