// Finds out whether the operands of an instruction are moderate.
#pragma once

#include <algorithm>

#include "model/wave/matrix/moderate/host_vectors.hpp"

namespace wavecheck::wave::matrix {

// A moderate factor is below 2^kFactorLimit. How small it may be depends on the kernel.
constexpr i32 kFactorLimit = 40;

// The first two are moderate. Extreme factors may be subnormal too.
enum class FactorRange { normal, with_subnormals, extreme, not_finite };

// Of an operand whose registers are full of 16-bit floats.
template <u32 Width>
WAVECHECK_INLINE FactorRange range_of(const Operand& operand, const u32* registers,
                                      std::size_t lanes, i32 least_exponent) {
  using Host = HostVectors<Width>;
  using Halves = Host::Halves;
  // Subtracting one makes a zero the largest, so `least` is of the other elements.
  Halves largest{};
  Halves least = ~Halves{};
  for (std::size_t row = 0; row < operand.registers; ++row)
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < lanes; lane += Width) {
      const Halves magnitude = load_as<Halves>(registers + row * kMaxLanes + lane) & 0x7fff;
      largest = larger(largest, magnitude);
      least = smaller<Halves>(least, magnitude - 1);
    }

  const number::Format& format = operand.format;
  const auto last_code_below = [&](i32 exponent) WAVECHECK_INLINE_LAMBDA {
    const i32 code = (std::max(exponent + format.bias, 0) << format.mantissa_bits) - 1;
    return static_cast<u16>(std::clamp(code, 0, static_cast<i32>(operand.largest_finite)));
  };
  if (Host::any((largest > last_code_below(kFactorLimit)) |
                (least < last_code_below(least_exponent))))
    return Host::any(largest > static_cast<u16>(operand.largest_finite)) ? FactorRange::not_finite
                                                                         : FactorRange::extreme;
  return Host::any(least < last_code_below(1 - format.bias)) ? FactorRange::with_subnormals
                                                             : FactorRange::normal;
}

// Adds them all up, so it also refuses some addends that are near overflow.
template <u32 Width>
WAVECHECK_INLINE bool are_finite(const u32* addends, std::size_t count) {
  using Floats = HostVectors<Width>::Floats;
  constexpr std::size_t kSums = kMaxLanes / Width;
  Floats sums[kSums]{};
  for (std::size_t first = 0; first < count; first += kMaxLanes)
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kSums; ++i) sums[i] += load_as<Floats>(addends + first + i * Width);
  for (std::size_t half = kSums / 2; half > 0; half /= 2)
    for (std::size_t i = 0; i < half; ++i) sums[i] += sums[half + i];
  return !HostVectors<Width>::any(sums[0] * 0 != 0);
}

}  // namespace wavecheck::wave::matrix
