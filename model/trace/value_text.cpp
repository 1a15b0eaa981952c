#include "model/trace/value_text.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace wavecheck::trace {
namespace {

using number::Format;
using number::Kind;

// No matrix instruction has these, so model/number lacks them.
constexpr std::array<Format, 5> kOtherIntegers{{{"int16", Kind::signed_integer, 16},
                                                {"int64", Kind::signed_integer, 64},
                                                {"uint16", Kind::unsigned_integer, 16},
                                                {"uint32", Kind::unsigned_integer, 32},
                                                {"uint64", Kind::unsigned_integer, 64}}};

u64 low_bits(u64 word, u32 bits) { return word & ~u64{0} >> (64 - bits); }

i64 sign_extended(u64 word, u32 bits) {
  return static_cast<i64>(word << (64 - bits)) >> (64 - bits);
}

std::string element_text(u64 code, const Format& format) {
  const auto bits = static_cast<u32>(format.bits);
  if (format.kind == Kind::unsigned_integer) return fmt::to_string(low_bits(code, bits));
  if (format.kind == Kind::signed_integer) return fmt::to_string(sign_extended(code, bits));
  const double value = number::decode(format, code);
  // Enough digits to tell neighbours apart.
  if (bits == 64) return fmt::to_string(value);
  return bits == 32 ? fmt::to_string(static_cast<float>(value)) : fmt::format("{:.5g}", value);
}

}  // namespace

const Format& element_format_named(std::string_view name) {
  for (const Format& format : kOtherIntegers)
    if (format.name == name) return format;
  try {
    return number::format_named(name);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(error.what() +
                                std::string("; and int16, int64, uint16, uint32, uint64"));
  }
}

u32 bytes_of(const Format& format) { return static_cast<u32>(format.bits + 7) / 8; }

u64 word_in(std::span<const std::byte> bytes) {
  u64 word = 0;
  std::memcpy(&word, bytes.data(), bytes.size());
  return word;
}

std::string value_text(u64 word, u32 bits, const Format* format) {
  const u32 each = format != nullptr ? static_cast<u32>(format->bits) : 0;
  if (format == nullptr || bits < each) {
    // A float of 16 bits is seldom so small.
    const i64 small = bits > 16 ? i64{1} << 23 : 1 << 10;
    const i64 value = bits > 8 ? sign_extended(word, bits) : static_cast<i64>(low_bits(word, bits));
    if (format == nullptr && value > -small && value < small) return fmt::to_string(value);
    return fmt::format("{:#0{}x}", low_bits(word, bits), 2 + (bits + 3) / 4);
  }
  std::vector<std::string> elements;
  for (u32 first = 0; first + each <= bits; first += each)
    elements.push_back(element_text(word >> first, *format));
  return elements.size() == 1 ? elements[0] : fmt::format("({})", fmt::join(elements, ", "));
}

std::string ranges_text(u64 mask) {
  std::vector<std::string> ranges;
  while (mask != 0) {
    const int first = std::countr_zero(mask);
    const int last = first + std::countr_one(mask >> first) - 1;
    ranges.push_back(first == last ? fmt::to_string(first) : fmt::format("{}-{}", first, last));
    mask &= ~u64{1} << last;
  }
  return fmt::to_string(fmt::join(ranges, ", "));
}

}  // namespace wavecheck::trace
