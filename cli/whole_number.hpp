#pragma once

#include <CLI/App.hpp>
#include <charconv>
#include <limits>
#include <string>

namespace wavecheck::cli {

// A decimal option of at least `least`. CLI11 would wrap -1 around, read 010 as octal, and take an
// empty or overflowing value too. `value` must outlive the parser.
template <class Number>
CLI::Option* add_whole_number(CLI::App& command, const std::string& name, Number& value,
                              Number least, const std::string& description) {
  const auto parse = [name, least, &value](const std::string& text) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc{} && *end == '\0' && value >= least) return;
    throw CLI::ValidationError(name, "'" + text + "' is not a whole number from " +
                                         std::to_string(least) + " to " +
                                         std::to_string(std::numeric_limits<Number>::max()));
  };
  return command.add_option_function<std::string>(
      name, parse, description + " (default: " + std::to_string(value) + ")");
}

}  // namespace wavecheck::cli
