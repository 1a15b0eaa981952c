#pragma once

#include <span>
#include <string_view>

#include "properties/harness/family.hpp"

namespace wavecheck::harness {

Family pooling_family();

std::span<const Family> built_in_families();

// Throws Unsupported for a name that is reserved for a family, and otherwise std::invalid_argument.
const Family& family_named(std::string_view name);

}  // namespace wavecheck::harness
