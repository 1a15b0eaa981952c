// The GPU of this machine.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "crosscheck/plan.hpp"

namespace wavecheck::crosscheck {

enum class Vendor { amd, nvidia };

// Asks the drivers, so it needs no compiler.
std::optional<Vendor> find_gpu();

// Exports the cases for the first GPU, builds and runs them, and writes the results. Throws
// std::invalid_argument with what a step printed if it fails, or Unsupported.
void run_on_local_gpu(Vendor vendor, const Selection& selection, const harness::Headers& kernels,
                      const std::filesystem::path& results,
                      const std::function<void(const std::string&)>& on_step);

}  // namespace wavecheck::crosscheck
