#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>

namespace wavecheck::cli {

// One line that rewrites itself on a terminal. A log gets a line for each milestone.
inline void show_progress(std::string_view text, bool is_milestone = false) {
  if (isatty(STDERR_FILENO) != 0)
    fmt::print(stderr, "\033[K{}\r", text);
  else if (is_milestone)
    fmt::print(stderr, "{}\n", text);
}

}  // namespace wavecheck::cli
