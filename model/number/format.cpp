#include "model/number/format.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>

namespace wavecheck::number {
namespace {

constexpr std::array kFormats{kFp64, kFp32, kXf32, kFp16, kBf16,  kFp8,  kBf8,   kFp8Fnuz, kBf8Fnuz,
                              kFp6,  kBf6,  kFp4,  kE8m0, kInt32, kInt8, kUint8, kInt4,    kUint4};

constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
    {"f64", "fp64"}, {"f32", "fp32"}, {"f16", "fp16"},  {"f8", "fp8"},
    {"f6", "fp6"},   {"f4", "fp4"},   {"i32", "int32"}, {"i8", "int8"},
    {"u8", "uint8"}, {"i4", "int4"},  {"u4", "uint4"}};

constexpr std::uint64_t ones(int bits) { return bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits); }

// 2^exponent for a normal double, without a call into libm.
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + kFp64.bias)
                               << kFp64.mantissa_bits);
}

double decode_float(const Format& format, std::uint64_t code) {
  const int magnitude_bits = format.bits - (format.has_sign() ? 1 : 0);
  const double sign = code >> magnitude_bits != 0 ? -1.0 : 1.0;
  const std::uint64_t magnitude = (code & ones(magnitude_bits)) >> format.ignored_bits;
  const std::uint64_t mantissa = magnitude & ones(format.mantissa_bits);
  const int exponent = static_cast<int>(magnitude >> format.mantissa_bits);
  const double nan = std::copysign(std::numeric_limits<double>::quiet_NaN(), sign);

  if (format.kind == Kind::fnuz && magnitude == 0 && sign < 0) return nan;
  if (magnitude > largest_code(format) >> format.ignored_bits)
    return format.has_infinity() && mantissa == 0 ? sign * HUGE_VAL : nan;
  const double fraction = static_cast<double>(mantissa) * power_of_two(-format.mantissa_bits);
  return sign * (exponent == 0 ? fraction * power_of_two(1 - format.bias)
                               : (1 + fraction) * power_of_two(exponent - format.bias));
}

}  // namespace

std::span<const Format> all_formats() { return kFormats; }

const Format& format_named(std::string_view name) {
  for (const auto& [spelling, meaning] : kSpellings)
    if (spelling == name) name = meaning;
  for (const Format& format : kFormats)
    if (format.name == name) return format;
  std::string message = "unknown number format '" + std::string(name) + "'; the formats are";
  for (const Format& format : kFormats) message.append(" ").append(format.name);
  throw std::invalid_argument(message);
}

double decode(const Format& format, std::uint64_t code) {
  code &= ones(format.bits);
  switch (format.kind) {
    case Kind::unsigned_integer: return static_cast<double>(code);
    case Kind::signed_integer:
      return static_cast<double>(static_cast<std::int64_t>(code << (64 - format.bits)) >>
                                 (64 - format.bits));
    case Kind::power_of_two:
      return code > largest_code(format) ? std::numeric_limits<double>::quiet_NaN()
                                         : power_of_two(static_cast<int>(code) - format.bias);
    default: return decode_float(format, code);
  }
}

std::uint64_t largest_code(const Format& format) {
  const std::uint64_t all_ones = ones(format.exponent_bits + format.mantissa_bits);
  switch (format.kind) {
    case Kind::ieee:
      return (all_ones - (std::uint64_t{1} << format.mantissa_bits)) << format.ignored_bits;
    case Kind::top_nan:
    case Kind::power_of_two: return all_ones - 1;
    case Kind::signed_integer: return ones(format.bits - 1);
    case Kind::unsigned_integer: return ones(format.bits);
    default: return all_ones;
  }
}

}  // namespace wavecheck::number
