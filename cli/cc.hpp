#pragma once

#include <string>
#include <vector>

namespace wavecheck::cli {

// Runs the compiler, whose output and status are the user's own.
int compile(const std::vector<std::string>& arguments);

}  // namespace wavecheck::cli
