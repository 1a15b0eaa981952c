// Number formats as run-time values. A "code" is a number's bit pattern, in the low bits of a word.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavecheck::number {

// How a format spends its codes.
enum class Kind {
  ieee,          // the top exponent holds the infinities and NaNs
  top_nan,       // no infinity; the all-ones magnitude is NaN (OCP e4m3)
  fnuz,          // no infinity and no -0; the code of -0 is the one NaN
  finite,        // every code is a number
  power_of_two,  // no sign, mantissa or zero; all ones is NaN (E8M0)
  signed_integer,
  unsigned_integer,
};

struct Format {
  std::string_view name;
  Kind kind;
  int bits;  // of a stored code
  int exponent_bits = 0;
  int mantissa_bits = 0;
  int bias = 0;
  int ignored_bits = 0;  // below the mantissa: xf32 is an fp32 whose low 13 bits do not count

  constexpr bool is_integer() const {
    return kind == Kind::signed_integer || kind == Kind::unsigned_integer;
  }
  constexpr bool has_sign() const {
    return kind != Kind::unsigned_integer && bits > exponent_bits + mantissa_bits;
  }
  constexpr bool has_infinity() const { return kind == Kind::ieee; }
  constexpr bool has_nan() const { return kind != Kind::finite && !is_integer(); }
  constexpr bool operator==(const Format&) const = default;
};

inline constexpr Format kFp64{"fp64", Kind::ieee, 64, 11, 52, 1023};
inline constexpr Format kFp32{"fp32", Kind::ieee, 32, 8, 23, 127};
inline constexpr Format kXf32{"xf32", Kind::ieee, 32, 8, 10, 127, 13};
inline constexpr Format kFp16{"fp16", Kind::ieee, 16, 5, 10, 15};
inline constexpr Format kBf16{"bf16", Kind::ieee, 16, 8, 7, 127};
inline constexpr Format kFp8{"fp8", Kind::top_nan, 8, 4, 3, 7};
inline constexpr Format kBf8{"bf8", Kind::ieee, 8, 5, 2, 15};
inline constexpr Format kFp8Fnuz{"fp8_fnuz", Kind::fnuz, 8, 4, 3, 8};
inline constexpr Format kBf8Fnuz{"bf8_fnuz", Kind::fnuz, 8, 5, 2, 16};
inline constexpr Format kFp6{"fp6", Kind::finite, 6, 2, 3, 1};
inline constexpr Format kBf6{"bf6", Kind::finite, 6, 3, 2, 3};
inline constexpr Format kFp4{"fp4", Kind::finite, 4, 2, 1, 1};
inline constexpr Format kE8m0{"e8m0", Kind::power_of_two, 8, 8, 0, 127};
inline constexpr Format kInt32{"int32", Kind::signed_integer, 32};
inline constexpr Format kInt8{"int8", Kind::signed_integer, 8};
inline constexpr Format kUint8{"uint8", Kind::unsigned_integer, 8};
inline constexpr Format kInt4{"int4", Kind::signed_integer, 4};
inline constexpr Format kUint4{"uint4", Kind::unsigned_integer, 4};

// A block scale of gfx1250, which has no sign. It is no operand's format, and so not among the
// rest.
inline constexpr Format kE5m3{"e5m3", Kind::top_nan, 8, 5, 3, 15};

std::span<const Format> all_formats();

// Also takes the assembler's spellings ("f16", "i8"). Throws std::invalid_argument with the list.
const Format& format_named(std::string_view name);

// The exact value of a code. Bits above the format's width are ignored; a NaN loses its payload.
double decode(const Format& format, std::uint64_t code);

// The code of the largest finite value.
std::uint64_t largest_code(const Format& format);

}  // namespace wavecheck::number
