#pragma once

#include <cstdint>
#include <vector>

#include "harness/family.hpp"

namespace wavecheck::harness {

// Up to `count` distinct configs that the family accepts on the machine and finds quick. Each is,
// of some drawn at random, the one with the most values that are still unused, and then with the
// most such pairs of values. A smaller count gives the first of the same list.
std::vector<Config> sample_configs(const Family& family, const Machine& machine, std::size_t count,
                                   std::uint64_t seed);

}  // namespace wavecheck::harness
