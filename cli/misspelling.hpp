#pragma once

#include <CLI/App.hpp>

namespace wavecheck::cli {

// After a parse that failed. If it met an unknown command or option, this throws
// std::invalid_argument with that word and the one that was probably meant.
void refuse_unknown_words(const CLI::App& app);

}  // namespace wavecheck::cli
