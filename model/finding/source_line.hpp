#pragma once

#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "model/finding/finding.hpp"

namespace wavecheck::finding {

// The text of the frame's line, if its file can be read.
inline std::optional<std::string> source_line(const Frame& frame) {
  std::error_code error;
  if (frame.line == 0 || !std::filesystem::is_regular_file(frame.file, error)) return std::nullopt;
  std::ifstream file(frame.file);
  for (std::uint32_t line = 1; line < frame.line && file; ++line)
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  std::string text;
  if (!std::getline(file, text)) return std::nullopt;
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.ends_with('\r')) text.pop_back();
  return text;
}

}  // namespace wavecheck::finding
