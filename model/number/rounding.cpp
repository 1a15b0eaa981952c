#include "model/number/rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/number/integers.hpp"

namespace wavecheck::number {
namespace {

constexpr u64 kOne = 1;
constexpr u64 kHalf = kOne << 63;

// A magnitude in units of the last place.
struct Units {
  u64 whole;
  u64 fraction;  // in 2^-64ths; non-zero whenever anything was dropped
};

int exponent_of(double value) {
  return static_cast<int>(std::bit_cast<u64>(value) << 1 >> (kFp64.mantissa_bits + 1)) - kFp64.bias;
}

// |value| / 2^unit. The unit is no finer than the double's own.
Units in_units(double value, int unit) {
  const int exponent = exponent_of(value);
  const u64 leading = kOne << kFp64.mantissa_bits;
  const u64 significand =
      (std::bit_cast<u64>(value) & (leading - 1)) | (exponent > -kFp64.bias ? leading : 0);
  const int shift = unit - (std::max(exponent, 1 - kFp64.bias) - kFp64.mantissa_bits);
  if (shift == 0) return {significand, 0};
  if (shift < 64) return {significand >> shift, significand << (64 - shift)};
  return {0, (significand >> std::min(shift - 64, 63)) | u64{significand != 0}};
}

bool truncates(Rounding rounding, bool negative) {
  return rounding == Rounding::toward_zero ||
         rounding == (negative ? Rounding::toward_positive : Rounding::toward_negative);
}

u64 rounded(Units units, bool negative, Rounding rounding, std::uint32_t random) {
  const auto [whole, fraction] = units;
  switch (rounding) {
    case Rounding::nearest_even: return whole + (fraction > kHalf - (whole & 1));
    case Rounding::stochastic: return whole + (((fraction >> 32) + random) >> 32);
    default: return whole + (fraction != 0 && !truncates(rounding, negative));
  }
}

u64 sign_bit(const Format& format, bool negative) {
  return format.has_sign() ? u64{negative} << (format.bits - 1) : 0;
}

// The code after the largest: an infinity if the format has one, otherwise its NaN.
u64 beyond_largest(const Format& format, bool negative) {
  return sign_bit(format, negative) | (largest_code(format) + (kOne << format.ignored_bits));
}

u64 quiet_nan(const Format& format, bool negative) {
  if (!format.has_nan()) return 0;
  const u64 quiet =
      format.has_infinity() ? kOne << (format.mantissa_bits + format.ignored_bits - 1) : 0;
  return beyond_largest(format, negative) | quiet;
}

u64 encode_integer(const Format& format, double value, Rounding rounding, std::uint32_t random) {
  const auto highest = static_cast<double>(largest_code(format));
  value = std::clamp(value, format.kind == Kind::signed_integer ? -highest - 1 : 0, highest);
  const u64 magnitude = rounded(in_units(value, 0), value < 0, rounding, random);
  return (value < 0 ? -magnitude : magnitude) & ((kOne << format.bits) - 1);
}

// The code of |value| if the exponent field were as wide as need be, without the ignored bits.
u64 unbounded_code(const Format& format, double value, Rounding rounding, std::uint32_t random) {
  const bool has_subnormals = format.kind != Kind::power_of_two;
  const int least = (has_subnormals ? 1 : 0) - format.bias;
  const int exponent = std::max(exponent_of(value), least);
  const u64 significand = rounded(in_units(value, exponent - format.mantissa_bits),
                                  std::signbit(value), rounding, random);
  // The significand's leading one, and any carry out of it, add to the exponent field.
  const u64 code = (static_cast<u64>(exponent - least) << format.mantissa_bits) + significand;
  return has_subnormals ? code : std::max(code, kOne) - 1;
}

}  // namespace

u64 encode(const Format& format, double value, Rounding rounding, Overflow overflow,
           std::uint32_t random) {
  const bool negative = std::signbit(value);
  if (std::isnan(value) || (format.kind == Kind::power_of_two && value < 0))
    return quiet_nan(format, negative);
  if (format.is_integer()) return encode_integer(format, value, rounding, random);

  const u64 sign = sign_bit(format, negative);
  bool saturates = overflow == Overflow::saturate || !format.has_nan();
  if (std::isfinite(value)) {
    const u64 code = unbounded_code(format, value, rounding, random);
    if (code == 0 && format.kind == Kind::fnuz) return 0;
    if (code <= largest_code(format) >> format.ignored_bits)
      return sign | code << format.ignored_bits;
    saturates |= overflow == Overflow::saturate_finite || truncates(rounding, negative);
  }
  return saturates ? sign | largest_code(format) : beyond_largest(format, negative);
}

}  // namespace wavecheck::number
