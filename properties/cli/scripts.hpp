#pragma once

#include <algorithm>
#include <string>

#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {

// "scenarios.hip:LINE:" for the line that ends with this comment.
inline std::string line_marked(const std::string& mark, const std::string& file = "scenarios.hip") {
  const std::string source = toolchain::read_file(SOURCE_DIR "/" + file);
  const std::string before = source.substr(0, source.find("// " + mark + "\n"));
  return file + ":" + std::to_string(std::ranges::count(before, '\n') + 1) + ":";
}

// In the script, $0 is the program of scenarios.hip.
inline toolchain::Captured run_script(const std::string& script, Words options = {}) {
  options.insert(options.begin(), "run");
  options.insert(options.end(), {"--", "sh", "-c", script, SCENARIOS});
  return wavecheck(options);
}

inline std::string last_line(const std::string& text) {
  return text.substr(text.rfind('\n', text.size() - 2) + 1);
}

}  // namespace wavecheck::test
