#pragma once

#include <chrono>
#include <optional>

#include "toolchain/process.hpp"

namespace wavecheck::cli {

// Runs a command on this process's terminal and streams, and passes signals on to it. If it
// outlasts the deadline, it and all its descendants are killed and there is no result.
std::optional<toolchain::Exit> supervise(
    const toolchain::Command& command,
    std::optional<std::chrono::steady_clock::time_point> deadline);

}  // namespace wavecheck::cli
