#include "model/trace/source_text.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "model/finding/text.hpp"

namespace wavecheck::trace {

std::string line_of(const finding::Frame& frame) {
  if (frame.file.empty()) return finding::printable(finding::shorten_name(frame.function));
  return finding::printable(fmt::format("{}:{}", finding::display_path(frame.file), frame.line));
}

std::string line_of(const finding::Location& location) {
  return location.source.file.empty() ? finding::printable(finding::place_of(location))
                                      : line_of(location.source);
}

std::string line_identity(const finding::Location& location) {
  if (location.source.file.empty()) return fmt::format("{}+{}", location.symbol, location.offset);
  std::string identity = fmt::format("{}:{}", location.source.file, location.source.line);
  for (const finding::Frame& caller : location.callers)
    identity += fmt::format("\n{}:{}", caller.file, caller.line);
  return identity;
}

std::string SourceFiles::line(const std::string& file, std::uint32_t number) {
  const auto [entry, is_new] = files_.try_emplace(file);
  std::vector<std::string>& lines = entry->second;
  // The path comes from the launch's file, and might name a device or a pipe.
  if (std::error_code error; is_new && std::filesystem::is_regular_file(file, error)) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) {
      if (lines.empty() && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
      lines.push_back(line.substr(0, line.find_last_not_of(" \t\r") + 1));
    }
  }
  return number >= 1 && number <= lines.size() ? finding::printable(lines[number - 1]) : "";
}

}  // namespace wavecheck::trace
