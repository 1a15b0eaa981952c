#include "model/finding/text.hpp"

#include <fmt/core.h>

#include <bit>
#include <filesystem>

namespace wavecheck::finding {
namespace {

constexpr std::size_t kLongestName = 160;

// The length of the printable character at the start of `text`, or 0.
std::size_t printable_prefix(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return (lead >= 0x20 && lead != 0x7f) || lead == '\t' ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | static_cast<std::uint32_t>(next & 0x3f);
  }
  constexpr std::array<std::uint32_t, 5> kSmallest{0, 0, 0xa0, 0x800, 0x10000};
  const bool excluded = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code >= kSmallest[length] && code <= 0x10ffff && !excluded ? length : 0;
}

std::string without_arguments_below(std::string_view name, int deepest) {
  std::string kept;
  int depth = 0;
  for (const char c : name) {
    if (c == '>' && depth > 0) --depth;
    if (depth <= deepest) kept += c;
    if (c == '<' && !kept.ends_with("operator<") && !kept.ends_with("operator<<") &&
        depth++ == deepest)
      kept += "...";
  }
  return kept;
}

}  // namespace

std::string with_commas(std::uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", with_commas(count), plural);
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string bytes_text(std::uint64_t bytes) { return counted(bytes, "byte"); }

std::string display_path(const std::string& file) {
  std::error_code error;
  const std::string prefix = std::filesystem::current_path(error).string() + "/";
  return !error && file.starts_with(prefix) ? file.substr(prefix.size()) : file;
}

std::string place_of(const Frame& frame) {
  if (frame.file.empty()) return shorten_name(frame.function);
  std::string place = display_path(frame.file);
  if (frame.line != 0) place += fmt::format(":{}", frame.line);
  if (frame.line != 0 && frame.column != 0) place += fmt::format(":{}", frame.column);
  return place;
}

std::string place_of(const Location& location) {
  if (!location.source.file.empty()) return place_of(location.source);
  if (location.symbol.empty()) return location.source.function;
  return fmt::format("{}+{:#x}", shorten_name(location.symbol), location.offset);
}

std::string wave_text(const Lane& lane) {
  const auto [x, y, z] = lane.workgroup;
  return fmt::format("workgroup ({},{},{}), wave {}", x, y, z, lane.wave);
}

std::string shorten_name(std::string_view name) {
  std::string shortened(name);
  for (int depth = 3; depth >= 0 && shortened.size() > kLongestName; --depth)
    shortened = without_arguments_below(name, depth);
  return shortened;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_prefix(text);
    result += length == 0 ? "\xef\xbf\xbd" : text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return result;
}

}  // namespace wavecheck::finding
