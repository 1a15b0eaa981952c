// The stores whose data does not come from memory: literals, and what is computed from indices.
// If such a store repeats what is there, that is no accident of the test's data.
#pragma once

#include <span>
#include <unordered_set>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

// For instructions that were translated together. A function's arguments count as loaded.
std::unordered_set<const wave::Operation*> stores_of_constants(
    std::span<const wave::Operation* const> operations);

}  // namespace wavecheck::check::race
