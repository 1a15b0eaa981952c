// The exported folder: a CMake project with the runner, the kernels and the cases.
#pragma once

#include <filesystem>
#include <span>

#include "crosscheck/trial.hpp"

namespace wavecheck::crosscheck {

// All but the cases. Throws std::invalid_argument if the folder holds anything yet.
void write_project(const std::filesystem::path& folder, const harness::Headers& kernels);

// The trials are all for one kind of card.
void write_cases(const std::filesystem::path& folder, std::span<const Trial> trials);

}  // namespace wavecheck::crosscheck
