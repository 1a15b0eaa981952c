#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "properties/number/witness.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::number {
namespace {

using enum Rounding;
using test::llvm_decode;
using test::llvm_encode;

constexpr Rounding kDeterministic[] = {nearest_even, toward_zero, toward_positive, toward_negative};
constexpr std::uint32_t kHalf = 1U << 31;

// Those of 16 bits or fewer, and xf32 with its 19.
std::vector<Format> small_formats() {
  std::vector<Format> formats;
  for (const Format& format : all_formats())
    if (format.bits - format.ignored_bits < 20) formats.push_back(format);
  return formats;
}

std::vector<std::uint64_t> codes_of(const Format& format) {
  std::vector<std::uint64_t> codes;
  for (std::uint64_t code = 0; code >> format.bits == 0;
       code += std::uint64_t{1} << format.ignored_bits)
    codes.push_back(code);
  return codes;
}

// Catch2's own assertions are too slow for millions of cases.
void expect_code(const Format& format, double value, Rounding rounding, std::uint64_t wanted,
                 std::uint32_t random = 0) {
  const std::uint64_t code = encode(format, value, rounding, Overflow::propagate, random);
  if (code != wanted)
    FAIL(format.name << " of " << std::hexfloat << value << " in mode "
                     << static_cast<int>(rounding) << " is " << code << ", not " << wanted);
}

// `near` and `far` are neighbouring codes of one sign, and `near` is the one closer to zero.
void check_boundary(const Format& format, std::uint64_t near, std::uint64_t far) {
  const double inner = llvm_decode(format, near), outer = llvm_decode(format, far);
  // A negative value that rounds to zero keeps its sign, if the format has a -0.
  if (inner == 0) near = llvm_encode(format, std::copysign(0.0, outer), toward_zero);
  const double middle = (inner + outer) / 2;
  const double below = std::nextafter(middle, inner), above = std::nextafter(middle, outer);
  const double past_inner = std::nextafter(inner, outer),
               before_outer = std::nextafter(outer, inner);
  const Rounding outward = outer > 0 ? toward_positive : toward_negative;
  const Rounding inward = outer > 0 ? toward_negative : toward_positive;

  expect_code(format, below, nearest_even, near);
  expect_code(format, above, nearest_even, far);
  expect_code(format, middle, nearest_even, llvm_encode(format, middle, nearest_even));
  expect_code(format, before_outer, toward_zero, near);
  expect_code(format, before_outer, inward, near);
  expect_code(format, past_inner, outward, far);
  expect_code(format, inner == 0 ? past_inner : inner, stochastic, near, ~0U);
  expect_code(format, middle, stochastic, near, kHalf - 1);
  expect_code(format, middle, stochastic, far, kHalf);
  expect_code(format, before_outer, stochastic, near, 0);
}

TEST_CASE("every code decodes as in LLVM and round-trips") {
  for (const Format& format : small_formats()) {
    std::size_t numbers = 0;
    for (const std::uint64_t code : codes_of(format)) {
      const double value = decode(format, code), wanted = llvm_decode(format, code);
      const bool agrees =
          std::isnan(wanted)
              ? std::isnan(value) && std::isnan(llvm_decode(format, encode(format, value)))
              : std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(wanted);
      if (!agrees) FAIL(format.name << " code " << code << " is " << value << ", not " << wanted);
      if (std::isnan(value)) continue;
      ++numbers;
      for (const Rounding rounding : kDeterministic) expect_code(format, value, rounding, code);
      expect_code(format, value, stochastic, code, ~0U);
    }
    CHECK((numbers < codes_of(format).size()) == format.has_nan());
  }
}

TEST_CASE("both neighbours of every rounding boundary go the right way") {
  for (const Format& format : small_formats()) {
    std::vector<std::pair<double, std::uint64_t>> values;
    for (const std::uint64_t code : codes_of(format))
      if (const double value = llvm_decode(format, code); std::isfinite(value))
        values.emplace_back(value, code);
    std::sort(values.begin(), values.end());
    CHECK(values.back().second == largest_code(format));
    for (std::size_t i = 1; i < values.size(); ++i) {
      const auto [low, low_code] = values[i - 1];
      const auto [high, high_code] = values[i];
      if (low < high)
        check_boundary(format, high > 0 ? low_code : high_code, high > 0 ? high_code : low_code);
    }
  }
}

TEST_CASE("the boundary of overflow is where LLVM has it") {
  for (const Format& format : all_formats()) {
    if (format == kFp64 || format == kE8m0) continue;
    const double largest = decode(format, largest_code(format));
    const double step =
        largest - decode(format, largest_code(format) - (1U << format.ignored_bits));
    const double middle = largest + step / 2;
    for (const double magnitude : {std::nextafter(largest, HUGE_VAL), std::nextafter(middle, 0),
                                   middle, std::nextafter(middle, HUGE_VAL), largest + step, 1e300})
      for (const double value : {magnitude, -magnitude})
        for (const Rounding rounding : kDeterministic)
          expect_code(format, value, rounding, llvm_encode(format, value, rounding));
  }
}

TEST_CASE("random doubles round as in LLVM") {
  std::mt19937_64 random(1);
  for (const Format& format : all_formats()) {
    if (format == kE8m0) continue;
    const auto exponents =
        static_cast<std::uint64_t>(format.is_integer() ? format.bits
                                                       : format.bias + format.mantissa_bits) +
        4;
    for (int i = 0; i < 5000; ++i) {
      const double fraction = static_cast<double>(static_cast<std::int64_t>(random())) * 0x1p-63;
      const double value =
          std::ldexp(fraction, static_cast<int>(random() % (2 * exponents) - exponents));
      if (!std::isfinite(value)) continue;
      for (const Rounding rounding : kDeterministic)
        expect_code(format, value, rounding, llvm_encode(format, value, rounding));
    }
  }
  CHECK(decode(kFp64, 1) == 0x1p-1074);
  CHECK(decode(kFp32, 0xbf800001) == -0x1.000002p0);
  CHECK(decode(kXf32, 0x3f801fff) == 1);
}

TEST_CASE("saturation stops at the largest finite value") {
  for (const Format& format : all_formats()) {
    if (format.is_integer() || format == kFp64) continue;
    CAPTURE(format.name);
    const auto converted = [&](double value, Overflow overflow) {
      return decode(format, encode(format, value, nearest_even, overflow));
    };
    const double largest = decode(format, largest_code(format));
    CHECK(converted(1e300, Overflow::saturate) == largest);
    CHECK(converted(1e300, Overflow::saturate_finite) == largest);
    CHECK(converted(HUGE_VAL, Overflow::saturate) == largest);
    if (format != kE8m0) CHECK(converted(-HUGE_VAL, Overflow::saturate) == -largest);
    CHECK(std::isnan(converted(NAN, Overflow::saturate)) == format.has_nan());
    for (const Overflow overflow : {Overflow::propagate, Overflow::saturate_finite}) {
      CHECK(std::isinf(converted(HUGE_VAL, overflow)) == format.has_infinity());
      CHECK(std::isfinite(converted(HUGE_VAL, overflow)) == !format.has_nan());
    }
  }
  CHECK(decode(kFp8, largest_code(kFp8)) == 448);
  CHECK(decode(kFp8Fnuz, largest_code(kFp8Fnuz)) == 240);
  CHECK(encode(kInt4, -HUGE_VAL) == 8);
  CHECK(encode(kInt4, NAN) == 0);
}

TEST_CASE("E5M3 has no sign and no infinity") {
  CHECK(decode(kE5m3, 0x01) == 0x1p-17);
  CHECK(decode(kE5m3, 0xfe) == 114688);
  CHECK(std::isnan(decode(kE5m3, 0xff)));
  CHECK(encode(kE5m3, -2) == 0x80);
  CHECK(encode(kE5m3, 0x1p17) == 0xff);
}

TEST_CASE("E8M0 has no zero and no sign") {
  CHECK(encode(kE8m0, 0) == 0);
  CHECK(encode(kE8m0, 0x1p-200, toward_positive) == 0);
  CHECK(encode(kE8m0, -1) == 0xff);
  CHECK(encode(kE8m0, 0x1.7p127) == 0xfe);
  CHECK(encode(kE8m0, 0x1.8p127) == 0xff);
  CHECK(encode(kE8m0, 1e300, toward_zero) == 0xfe);
}

TEST_CASE("stochastic rounding is unbiased") {
  double sum = 0;
  for (std::uint32_t i = 0; i < 256; ++i)
    sum += decode(kFp4, encode(kFp4, -4.375, stochastic, Overflow::propagate, i << 24));
  CHECK(sum / 256 == -4.375);
}

TEST_CASE("formats are found by name") {
  CHECK(format_named("f16") == kFp16);
  CHECK(format_named("bf8_fnuz") == kBf8Fnuz);
  CHECK_THROWS_WITH(format_named("fp17"), test::contains("the formats are fp64"));
}

}  // namespace
}  // namespace wavecheck::number
