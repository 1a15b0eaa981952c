// The names that Composable Kernel's tile_engine gives its pooling and contraction kernels, such as
// pool_fp16_2d_max_idx_nonan_128x1_1x1_128x1_2x1.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fuzz/space/space.hpp"

namespace wavecheck::fuzz {

// Empty for a family that has no such names.
std::string kernel_name(std::string_view family, const Config& config);

// Nothing if this is no name of the family's.
std::optional<Config> parse_kernel_name(std::string_view family, std::string_view name);

}  // namespace wavecheck::fuzz
