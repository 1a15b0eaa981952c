// Runs a saved launch with the checks, and compares its results with the file's.
#pragma once

#include <optional>
#include <string>

#include "cli/common/check_options.hpp"
#include "model/saved/launch.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::cli {

struct LaunchReplayOptions {
  CheckOptions checks;
  std::optional<toolchain::Seconds> timeout;
  std::uint64_t ulps = 16;
  std::string format;  // of the elements; empty: that of their arithmetic

  // Adds the last two. This must outlive the command.
  void add_to(CLI::App& command);
};

bool names_launch(const std::string& path);

// Prints what it finds, writes the reports and gives the exit status. `path` names the launch.
int replay_launch(const saved::Launch& launch, const std::string& path,
                  const LaunchReplayOptions& options);

}  // namespace wavecheck::cli
