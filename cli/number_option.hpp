#pragma once

#include <CLI/App.hpp>
#include <charconv>
#include <limits>
#include <string>

namespace wavecheck::cli {

// A decimal number in a range. CLI11 would wrap -1 around, read 010 as octal, and take an empty or
// overflowing value too.
template <class Number>
Number parse_number(const std::string& option, const std::string& text, Number least, Number most,
                    const std::string& expected) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc{} && *end == '\0' && number >= least && number <= most) return number;
  throw CLI::ValidationError(option, "'" + text + "' is not " + expected);
}

// `value` holds the default, and must outlive the parser.
template <class Number>
CLI::Option* add_whole_number(CLI::App& command, const std::string& name, Number& value,
                              Number least, const std::string& description) {
  const auto parse = [name, least, &value](const std::string& text) {
    constexpr Number kMost = std::numeric_limits<Number>::max();
    value = parse_number(
        name, text, least, kMost,
        "a whole number from " + std::to_string(least) + " to " + std::to_string(kMost));
  };
  return command.add_option_function<std::string>(
      name, parse, description + " (default: " + std::to_string(value) + ")");
}

}  // namespace wavecheck::cli
