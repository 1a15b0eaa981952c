#pragma once

#include <string>
#include <vector>

namespace wavecheck::cli {

// Replaces this process with the compiler, so its output, status and signals are the user's own.
[[noreturn]] void become_compiler(const std::vector<std::string>& arguments);

}  // namespace wavecheck::cli
