// One line that the user typed, taken apart. Bad input throws std::invalid_argument.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/number/format.hpp"
#include "model/number/integers.hpp"

namespace wavecheck::cli::debug {

// "x/8f lds 64" has the word "x", the count 8, the format "f" and two arguments.
struct Request {
  std::string word;  // empty for a blank line or a comment
  std::optional<u64> count;
  std::string format;
  std::vector<std::string> arguments;

  static Request parse(const std::string& line);

  // Throws with the form, such as "wave N|all", unless it has so many arguments.
  void require_arguments(std::size_t least, std::size_t most, std::string_view form) const;
};

// Decimal, or hexadecimal after 0x.
i64 number_in(const std::string& text, i64 least, i64 most, std::string_view what);

// One of gdb's letters, or the name of a format. Null for none, and for hexadecimal.
const number::Format* format_of(const Request& request);

// The low `bits` of a word, as the request asks for them.
std::string word_text(u64 word, u32 bits, const Request& request);

}  // namespace wavecheck::cli::debug
