#include "cli/debug/request.hpp"

#include <fmt/core.h>

#include <charconv>
#include <iomanip>
#include <sstream>
#include <stdexcept>

#include "model/finding/text.hpp"
#include "model/trace/value_text.hpp"

namespace wavecheck::cli::debug {

Request Request::parse(const std::string& line) {
  constexpr i64 kMostElements = 1 << 16;
  Request request;
  std::istringstream words(line);
  if (!(words >> request.word) || request.word.starts_with('#')) return {};
  for (std::string word; words >> std::quoted(word);) request.arguments.push_back(word);

  // gdb takes both "x/8f" and "x /8f".
  std::string suffix;
  if (const std::size_t slash = request.word.find('/'); slash != std::string::npos) {
    suffix = request.word.substr(slash + 1);
    request.word.resize(slash);
  } else if (request.word.size() < sizeof "print" &&
             (request.word[0] == 'p' || request.word == "x") && !request.arguments.empty() &&
             request.arguments[0].starts_with('/')) {
    suffix = request.arguments[0].substr(1);
    request.arguments.erase(request.arguments.begin());
  }
  const std::size_t digits = std::min(suffix.find_first_not_of("0123456789"), suffix.size());
  if (digits != 0)
    request.count = number_in(suffix.substr(0, digits), 1, kMostElements, "the count");
  request.format = suffix.substr(digits);
  return request;
}

void Request::require_arguments(std::size_t least, std::size_t most, std::string_view form) const {
  if (arguments.size() < least || arguments.size() > most)
    throw std::invalid_argument(fmt::format("usage: {}", form));
}

i64 number_in(const std::string& text, i64 least, i64 most, std::string_view what) {
  const bool is_hexadecimal = text.starts_with("0x");
  i64 number = 0;
  const auto [end, error] =
      std::from_chars(text.data() + (is_hexadecimal ? 2 : 0), text.data() + text.size(), number,
                      is_hexadecimal ? 16 : 10);
  if (error == std::errc{} && *end == '\0' && number >= least && number <= most) return number;
  throw std::invalid_argument(fmt::format("{} is '{}', not a number from {} to {}", what,
                                          finding::printable(text), least, most));
}

const number::Format* format_of(const Request& request) {
  const std::string& name = request.format;
  if (name.empty() || name == "x" || name == "t") return nullptr;
  return &trace::element_format_named(name == "d"   ? "int32"
                                      : name == "u" ? "uint32"
                                      : name == "f" ? "fp32"
                                                    : name);
}

std::string word_text(u64 word, u32 bits, const Request& request) {
  if (request.format == "x") return fmt::format("{:#0{}x}", word, 2 + bits / 4);
  if (request.format == "t") return fmt::format("{:0{}b}", word, bits);
  return trace::value_text(word, bits, format_of(request));
}

}  // namespace wavecheck::cli::debug
