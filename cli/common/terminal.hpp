#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "model/finding/finding.hpp"

namespace wavecheck::cli {

// For text on standard error. NO_COLOR turns it off unless it is empty, as no-color.org has it.
inline finding::Colour colour_for_errors() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  const bool is_wanted =
      isatty(STDERR_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  return is_wanted ? finding::Colour::on : finding::Colour::off;
}

}  // namespace wavecheck::cli
