// Finds out whether the operands of an instruction are moderate.
#pragma once

#include <algorithm>
#include <functional>

#include "model/wave/matrix/moderate/host_vectors.hpp"

namespace wavecheck::wave::matrix {

// A kernel's moderate factors are zero, or at least 2^least and below 2^limit.
struct Exponents {
  i32 least, limit = 40;
};

// All before `extreme` are moderate. Extreme factors may be zero or subnormal too.
enum class FactorRange { all_zero, normal, with_zeros, with_subnormals, extreme, not_finite };

// The magnitude of the largest code below 2^exponent, or 0.
inline u16 last_code_below(const Operand& operand, i32 exponent) {
  const number::Format& format = operand.format;
  const i32 code = (std::max(exponent + format.bias, 0) << format.mantissa_bits) - 1;
  return static_cast<u16>(std::clamp(code, 0, static_cast<i32>(operand.largest_finite)));
}

// Of an operand whose registers are full of 16-bit floats. It reports a `normal` one as
// `with_zeros`, since only are_all_normal tells those apart.
template <u32 Width>
WAVECHECK_INLINE FactorRange range_of(const Operand& operand, const u32* registers,
                                      std::size_t lanes, Exponents moderate) {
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

  if (Host::any((largest > last_code_below(operand, moderate.limit)) |
                (least < last_code_below(operand, moderate.least))))
    return Host::any(largest > static_cast<u16>(operand.largest_finite)) ? FactorRange::not_finite
                                                                         : FactorRange::extreme;
  if (Host::any(least < last_code_below(operand, 1 - operand.format.bias)))
    return FactorRange::with_subnormals;
  return Host::any(largest) ? FactorRange::with_zeros : FactorRange::all_zero;
}

// Whether all factors of a wave of 64 are moderate, and none is zero or subnormal. A and B must be
// alike in format and size.
template <u32 Width>
WAVECHECK_INLINE bool are_all_normal(const Operand& operand, const MatrixRegisters& registers,
                                     Exponents moderate) {
  using Halves = HostVectors<Width>::Halves;
  const i32 least = last_code_below(operand, std::max(moderate.least, 1 - operand.format.bias)) + 1;
  // Doubling drops the sign, and what is below the least wraps around to above the largest.
  const auto excess = [&](const u32* words) WAVECHECK_INLINE_LAMBDA {
    const auto codes = load_as<Halves>(words);
    return codes + codes - static_cast<u16>(2 * least);
  };
  Halves most{};
  for (std::size_t first = 0; first < operand.registers * kMaxLanes; first += kMaxLanes)
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kMaxLanes; lane += Width)
      most = larger(most,
                    larger(excess(registers.a + first + lane), excess(registers.b + first + lane)));
  const i32 largest = last_code_below(operand, moderate.limit);
  return !HostVectors<Width>::any(most > static_cast<u16>(2 * (largest - least)));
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

// A kernel that writes D while it still reads C must refuse these.
inline bool overlap_in_part(const u32* c, const u32* d, std::size_t words) {
  return c != d && std::less()(c, d + words) && std::less()(d, c + words);
}

}  // namespace wavecheck::wave::matrix
