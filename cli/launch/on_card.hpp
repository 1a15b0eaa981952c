#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "cli/launch/replay.hpp"

namespace wavecheck::cli {

// Runs each saved launch on this machine's AMD card and on the model, and gives the exit status.
// `results`, unless empty, gets the one launch with the card's results.
int crosscheck_launches(std::span<const std::filesystem::path> paths, const std::string& results,
                        const LaunchReplayOptions& options);

}  // namespace wavecheck::cli
