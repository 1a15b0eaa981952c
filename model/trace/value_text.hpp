// Values as people read them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/number/format.hpp"
#include "model/number/integers.hpp"

namespace wavecheck::trace {

// As number::format_named, with the integers of all widths too.
const number::Format& element_format_named(std::string_view name);

// At least one, since the narrowest formats share a byte.
u32 bytes_of(const number::Format& format);

// The little-endian number in at most eight bytes.
u64 word_in(std::span<const std::byte> bytes);

// The low `bits` of `word`: "1.5", or "(1.5, 2)" if they hold several elements. Without a format
// that fits them, a small integer is decimal and anything else hexadecimal.
std::string value_text(u64 word, u32 bits, const number::Format* format);

// "0-3, 7", for the set bits of a mask.
std::string ranges_text(u64 mask);

}  // namespace wavecheck::trace
