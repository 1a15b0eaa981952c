#pragma once

#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

// The MODE register. 32-bit floats have one set of fields; 16- and 64-bit floats share the other.
struct Mode {
  enum class Rounding { nearest_even, up, down, toward_zero };
  static constexpr u32 kIndexing = 1U << 27;
  static constexpr u32 kVgprBanks = 0xff << 12;

  u32 bits = 0;

  [[nodiscard]] Rounding rounding(u32 width) const {
    return static_cast<Rounding>(field(0, width));
  }
  [[nodiscard]] bool keeps_denormal_inputs(u32 width) const { return (field(4, width) & 1) != 0; }
  [[nodiscard]] bool keeps_denormal_outputs(u32 width) const { return (field(4, width) & 2) != 0; }
  [[nodiscard]] bool clamps_nan() const { return (bits >> 8 & 1) != 0; }
  [[nodiscard]] bool ieee() const { return (bits >> 9 & 1) != 0; }
  [[nodiscard]] bool saturates_small_floats() const { return (bits >> 23 & 1) != 0; }
  [[nodiscard]] bool indexes_registers() const { return (bits & kIndexing) != 0; }

  // The bank fields in the order of isa::select_vgpr_banks. MODE has the destination's first.
  [[nodiscard]] u32 vgpr_banks() const { return (bits >> 14 & 0x3f) | (bits >> 12 & 3) << 6; }

  bool operator==(const Mode&) const = default;

 private:
  [[nodiscard]] u32 field(u32 first, u32 width) const {
    return bits >> (first + (width == 32 ? 0 : 2)) & 3;
  }
};

// What compilers ask for: nearest even, denormals kept, NaN clamped to zero, IEEE.
constexpr Mode kDefaultMode{0x3f0};

}  // namespace wavecheck::wave
