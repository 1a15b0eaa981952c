// The 16 lanes of a run as one value, which the compiler maps onto the vectors of each CPU level.
#pragma once

#include <cstring>
#include <limits>
#include <type_traits>

#include "model/wave/cpu_level.hpp"
#include "model/wave/matrix/plan.hpp"

namespace wavecheck::wave::matrix {

using Words [[gnu::vector_size(4 * kRunLanes)]] = u32;
using Ints [[gnu::vector_size(4 * kRunLanes)]] = i32;
using Floats [[gnu::vector_size(4 * kRunLanes)]] = float;
using Longs [[gnu::vector_size(8 * kRunLanes)]] = u64;
using Doubles [[gnu::vector_size(8 * kRunLanes)]] = double;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

template <class To, class From>
WAVECHECK_INLINE To bits_as(const From& from) {
  return __builtin_bit_cast(To, from);
}

// Converts the value of each lane; a float is truncated to an integer.
template <class To, class From>
WAVECHECK_INLINE To convert(const From& from) {
  return __builtin_convertvector(from, To);
}

// Subtracting zero, unlike adding it, keeps the sign of -0.
template <class Vector, class Scalar>
WAVECHECK_INLINE Vector splat(Scalar value) {
  return value - Vector{};
}

template <class Vector>
WAVECHECK_INLINE Vector larger(const Vector& a, const Vector& b) {
  return a > b ? a : b;
}

template <class Vector>
WAVECHECK_INLINE Vector smaller(const Vector& a, const Vector& b) {
  return a < b ? a : b;
}

// Reads one lane from memory. A subscript would load the whole vector and spill it.
template <class Vector>
WAVECHECK_INLINE auto lane_of(const Vector& vector, u32 lane) {
  std::remove_cvref_t<decltype(vector[0])> value;
  std::memcpy(&value, reinterpret_cast<const char*>(&vector) + lane * sizeof value, sizeof value);
  return value;
}

// 2^exponent, for exponents of normal numbers.
WAVECHECK_INLINE Floats power_of_two(const Ints& exponent) {
  return bits_as<Floats>(bits_as<Words>(exponent + 127) << 23);
}

WAVECHECK_INLINE Words load(const u32* words) {
  Words run;
  std::memcpy(&run, words, sizeof run);
  return run;
}

WAVECHECK_INLINE Longs load_pair(const u32* words) {
  return convert<Longs>(load(words)) | convert<Longs>(load(words + kMaxLanes)) << 32;
}

// The elements of a run, of fewer than 32 bits each. A 6-bit one may go on in the next register.
WAVECHECK_INLINE Words load_codes(const u32* registers, Run run, u32 bits) {
  Words codes = load(registers + run.word) >> run.shift;
  if (run.shift + bits > 32) codes |= load(registers + run.word + kMaxLanes) << (32 - run.shift);
  return codes & ((1U << bits) - 1);
}

struct Decoded {
  Floats value;  // NaN also stands for infinity: both are left to the plain model
  Ints field;    // the biased exponent
};

// number::decode for the floats of an operand that are narrower than 32 bits.
class Decoder {
 public:
  WAVECHECK_INLINE explicit Decoder(const Operand& operand)
      : bits_(operand.bits),
        mantissa_bits_(static_cast<u32>(operand.format.mantissa_bits)),
        sign_bit_(1U << (bits_ - 1)),
        rebias_(static_cast<u32>(127 - operand.format.bias) << 23),
        largest_finite_(static_cast<i32>(operand.largest_finite)),
        nan_code_(operand.format.kind == number::Kind::fnuz ? sign_bit_ : ~0U) {}

  WAVECHECK_INLINE Decoded operator()(const u32* registers, Run run) const {
    const Words codes = load_codes(registers, run, bits_);
    const Words magnitude = codes & (sign_bit_ - 1);
    const Ints field = bits_as<Ints>(magnitude >> mantissa_bits_);
    const Words normal = (magnitude << (23 - mantissa_bits_)) + rebias_;
    // A subnormal is the normal number of the least exponent, less its implicit one.
    const Floats subnormal =
        bits_as<Floats>(normal + (1U << 23)) - bits_as<float>(rebias_ + (1U << 23));
    const Words unsigned_value = field == 0 ? bits_as<Words>(subnormal) : normal;
    const auto value = bits_as<Floats>(unsigned_value | (codes & sign_bit_) << (32 - bits_));
    const Ints special = (bits_as<Ints>(magnitude) > largest_finite_) | (codes == nan_code_);
    return {special ? splat<Floats>(kNan) : value, field};
  }

 private:
  u32 bits_, mantissa_bits_, sign_bit_, rebias_;
  i32 largest_finite_;
  u32 nan_code_;
};

}  // namespace wavecheck::wave::matrix
