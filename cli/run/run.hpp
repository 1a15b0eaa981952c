// Runs a program on the model, once for each target.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/common/check_options.hpp"
#include "model/saved/folder.hpp"
#include "model/spool/settings.hpp"

namespace wavecheck::cli {

inline constexpr std::string_view kAllTargets = "all";

struct RunOptions {
  std::vector<std::string> command;
  std::vector<std::string> archs;  // names of targets, or kAllTargets
  CheckOptions checking;
  spool::Settings settings;  // those that the options above do not decide
  std::optional<double> timeout_seconds;
  std::string coverage_file;
  std::optional<std::string> save_folder;
  saved::Quota quota;
  bool allow_empty = false;
  bool allow_unfinished = false;
};

// Prints what is found, writes the reports, and returns wavecheck's status.
int run_program(RunOptions options);

}  // namespace wavecheck::cli
