// Runs a program on the model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/spool/settings.hpp"
#include "model/spool/spool.hpp"

namespace wavecheck::cli {

struct RunOptions {
  std::vector<std::string> command;
  spool::Settings settings;
  std::optional<double> timeout_seconds;
  std::vector<std::string> reports;
  std::vector<std::string> kernels;
  std::vector<std::string> suppression_files;
};

struct RunOutcome {
  spool::Results results;
  int status = 0;  // the program's own
};

// Prints what was found, and writes the reports.
RunOutcome run_program(RunOptions options);

}  // namespace wavecheck::cli
