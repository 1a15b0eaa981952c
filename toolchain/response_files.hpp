#pragma once

#include <string>
#include <vector>

namespace wavecheck::toolchain {

// The arguments with each @FILE replaced by its words, as clang reads them. A file that is missing,
// is no plain file or lies more than 8 deep stays as it is, and is left to clang.
std::vector<std::string> with_response_files(const std::vector<std::string>& arguments);

}  // namespace wavecheck::toolchain
