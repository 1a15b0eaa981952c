// The code objects and bundles that the build makes for a suite, and their sources.
#pragma once

#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>

#include "model/isa/image.hpp"

namespace wavecheck::test {

inline isa::Bytes fixture(const std::string& name) {
  return isa::map_file(WAVECHECK_FIXTURES "/" + name);
}

// The number of the line of a suite's source that ends in "// at: MARK".
inline std::uint32_t marked_line(const std::string& source, const std::string& mark) {
  std::ifstream file(WAVECHECK_SOURCES "/" + source);
  std::string line;
  for (std::uint32_t number = 1; std::getline(file, line); ++number)
    if (line.ends_with("// at: " + mark)) return number;
  throw std::logic_error(source + " has no mark " + mark);
}

}  // namespace wavecheck::test
