#pragma once

#include <optional>

#include "toolchain/process.hpp"

namespace wavecheck::cli {

// Runs a command on this process's terminal and streams, and passes signals on to it. If it
// outlasts the time limit, it and all its descendants are killed and there is no result.
std::optional<toolchain::Exit> supervise(const toolchain::Command& command,
                                         std::optional<double> limit_seconds);

}  // namespace wavecheck::cli
