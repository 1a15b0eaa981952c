// The 16 lanes of a run as one value, which the compiler maps onto the vectors of each CPU level.
#pragma once

#include <cstring>
#include <type_traits>

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/matrix/plan.hpp"

namespace wavecheck::wave::matrix {

using Words [[gnu::vector_size(4 * kRunLanes)]] = u32;
using Ints [[gnu::vector_size(4 * kRunLanes)]] = i32;
using Floats [[gnu::vector_size(4 * kRunLanes)]] = float;
using Longs [[gnu::vector_size(8 * kRunLanes)]] = u64;
using Doubles [[gnu::vector_size(8 * kRunLanes)]] = double;

// As a word it is larger than any other float.
constexpr float kNan = __builtin_bit_cast(float, ~0U);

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

// Lane `index` of an array of vectors, counted through them all.
template <class Vector>
WAVECHECK_INLINE auto element(const Vector* vectors, std::size_t index) {
  std::remove_cvref_t<decltype(vectors[0][0])> value;
  std::memcpy(&value, reinterpret_cast<const char*>(vectors) + index * sizeof value, sizeof value);
  return value;
}

WAVECHECK_INLINE Words load(const u32* words) {
  Words run;
  std::memcpy(&run, words, sizeof run);
  return run;
}

WAVECHECK_INLINE Longs load_pair(const u32* words) {
  return convert<Longs>(load(words)) | convert<Longs>(load(words + kMaxLanes)) << 32;
}

// The elements of a run in the top bits of their lanes, with other elements' bits below.
// A 6-bit one may go on in the next register.
WAVECHECK_INLINE Words load_at_top(const u32* registers, Run run, u32 bits) {
  const u32 end = run.shift + bits;
  const Words words = load(registers + run.word);
  if (end <= 32) [[likely]]
    return words << (32 - end);
  return words >> (end - 32) | load(registers + run.word + kMaxLanes) << (64 - end);
}

struct Decoded {
  Floats finite_value;  // of no meaning for a special code
  Ints exponent;        // as in Factor
  Ints significand;     // the magnitude over 2^exponent, with 12 bits after the point
  Ints is_negative, is_zero, is_subnormal_or_zero, is_special;

  // NaN also stands for infinity: both are left to the plain model.
  [[nodiscard]] WAVECHECK_INLINE Floats value() const {
    return is_special ? splat<Floats>(kNan) : finite_value;
  }
};

// number::decode for the floats of an operand that are narrower than 32 bits.
class Decoder {
 public:
  WAVECHECK_INLINE explicit Decoder(const Operand& operand)
      : bits_(operand.bits),
        code_mask_(~0U << (32 - bits_)),
        exponent_gap_(static_cast<u32>(8 - operand.format.exponent_bits)),
        bias_(operand.format.bias),
        largest_finite_(static_cast<i32>(operand.largest_finite << (32 - bits_))),
        nan_code_(operand.format.kind == number::Kind::fnuz ? kSign : 1),
        implicit_one_(bias_ == 127 ? 0 : bits_as<float>((128 - bias_) << 23)) {}

  WAVECHECK_INLINE Decoded operator()(const u32* registers, Run run) const {
    const Words codes = load_at_top(registers, run, bits_) & code_mask_;
    const auto magnitude = bits_as<Ints>(codes & ~kSign);
    const Ints fields = magnitude >> exponent_gap_;
    const auto as_normal = bits_as<Floats>(fields + ((127 - bias_) << 23));
    // Read as a normal number, a subnormal has half of its value and half of an implicit one.
    const Floats value = smaller(as_normal, as_normal + as_normal - implicit_one_);
    return {
        .finite_value = bits_as<Floats>(bits_as<Words>(value) | (codes & kSign)),
        .exponent = larger(fields >> 23, splat<Ints>(1)) - bias_,
        .significand =
            ((fields & 0x7fffff) | (smaller(fields, splat<Ints>(1 << 23)) & 1 << 23)) >> 11,
        .is_negative = bits_as<Ints>(codes) >> 31,
        .is_zero = magnitude == 0,
        .is_subnormal_or_zero =
            fields<1 << 23, .is_special = (magnitude |
                                           bits_as<Ints>(bits_as<Words>(codes == nan_code_) >> 1))>
                largest_finite_};
  }

 private:
  static constexpr u32 kSign = 1U << 31;

  u32 bits_, code_mask_, exponent_gap_;
  i32 bias_, largest_finite_;
  u32 nan_code_;        // beside those above the largest finite one; no code is 1
  float implicit_one_;  // 0 if the format's subnormals are a float's
};

}  // namespace wavecheck::wave::matrix
