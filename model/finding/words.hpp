// Cutting up the lines of a suppression file.
#pragma once

#include <algorithm>
#include <string_view>

namespace wavecheck::finding {

constexpr std::string_view kBlanks = " \t\r";

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Removes the text up to the first of `ends`, and that too.
inline std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

inline std::string_view take_word(std::string_view& text) {
  const std::string_view word = take_until(text, kBlanks);
  text = trimmed(text);
  return word;
}

}  // namespace wavecheck::finding
