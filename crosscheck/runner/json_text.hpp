// The little JSON that the runner writes, since it has no library for that.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace wavecheck::crosscheck {

// What is not printable ASCII becomes '?'.
inline std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') json += '\\';
    json += letter >= ' ' && letter <= '~' ? letter : '?';
  }
  return json + '"';
}

inline std::string json_base64(std::span<const std::byte> bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string json = "\"";
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    unsigned bits = 0;
    for (std::size_t i = at; i < at + 3; ++i)
      bits = bits << 8 | (i < bytes.size() ? static_cast<unsigned>(bytes[i]) : 0);
    for (std::size_t i = 0; i < 4; ++i)
      json += at + i <= bytes.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return json + '"';
}

inline std::string json_member(std::string_view key, const std::string& json) {
  return json_string(key) + ": " + json;
}

inline void append_item(std::string& list, const std::string& json) {
  list += (list.empty() ? "" : ", ") + json;
}

}  // namespace wavecheck::crosscheck
