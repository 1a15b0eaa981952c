#pragma once

#include <span>
#include <string>

#include "model/wave/base/types.hpp"

namespace wavecheck::runtime {

// What a kernel's printf prints. `words` holds the format and then the arguments: a number takes
// one word, and a string with its terminator as many as it needs. The output ends where the
// arguments run out. Widths and precisions count up to 65,536.
std::string format_printf(std::span<const u64> words);

}  // namespace wavecheck::runtime
