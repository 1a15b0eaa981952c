#pragma once

#include <string>
#include <vector>

#include "model/runtime/device.hpp"

namespace wavecheck::cli::debug {

struct Script {
  std::string name;  // of its file; empty for one command
  std::string text;
};

// Carries out the scripts and then, unless in batch, what comes on standard input. A bad command
// that nobody is there to correct throws std::invalid_argument.
void debug_launch(const std::string& path, const runtime::Device::Options& options,
                  const std::vector<Script>& scripts, bool is_batch);

}  // namespace wavecheck::cli::debug
