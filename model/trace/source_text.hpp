// Places in the source, for those who read a trace.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/finding/finding.hpp"

namespace wavecheck::trace {

// "sum.hip:9", or without debug information "sum(int*)+0x5c".
std::string line_of(const finding::Location& location);
std::string line_of(const finding::Frame& frame);

// Equal for the instructions of one source line, under the same calls.
std::string line_identity(const finding::Location& location);

// Reads each file once.
class SourceFiles {
 public:
  // Empty if it cannot be read. It is safe to print.
  std::string line(const std::string& file, std::uint32_t number);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace wavecheck::trace
