#pragma once

#include <cstdint>
#include <vector>

#include "properties/harness/family.hpp"

namespace wavecheck::harness {

// Distinct configs that the family accepts on the target: first enough to use every value of every
// parameter, then more, up to `count`. Random draws find them, so a very rare value can be missed.
std::vector<Config> sample_configs(const Family& family, const Target& target, std::size_t count,
                                   std::uint64_t seed);

}  // namespace wavecheck::harness
