#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "model/spool/results.hpp"
#include "model/spool/settings.hpp"
#include "model/target/target.hpp"

namespace wavecheck::hip {

// The target ids that this process has code for, such as "gfx942:xnack-". They are those of the
// first of these that has code for a modelled target: the program itself, its libraries from the
// latest on, and `module`. Failing that, they are all that the registered fat binaries have.
std::vector<std::string> target_ids_of_program(std::span<const void* const> registered,
                                               std::span<const std::byte> module);

// The same as names for --arch. A generic id stands for each target that runs it.
spool::Names targets_among(std::span<const std::string> target_ids);

// The one that was asked for, or else the best among the ids, or else the default. Throws
// std::invalid_argument if it is to choose, and all ids are of targets that are not modelled.
const Target& choose_target(const spool::Settings& settings,
                            std::span<const std::string> target_ids);

}  // namespace wavecheck::hip
