// Adds to a finding the name of the array, variable or block that an access falls into.
#pragma once

#include <span>
#include <string>

#include "model/finding/finding.hpp"
#include "model/number/integers.hpp"

namespace wavecheck::runtime {

struct System;

// As check::Sink::name_part.
void name_part(System& system, std::span<const u64> path, finding::Access& access,
               std::string& message);

}  // namespace wavecheck::runtime
