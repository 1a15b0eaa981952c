#pragma once

#include <span>
#include <string_view>

#include "harness/family.hpp"

namespace wavecheck::harness {

Family elementwise_family();
Family pooling_family();
Family grid_family();
Family contraction_family();
Family tdm_family();

std::span<const Family> built_in_families();

// Throws std::invalid_argument with the list of families.
const Family& family_named(std::string_view name);

}  // namespace wavecheck::harness
