// The bytes of a kernel's explicit arguments, from either form in which they are given. Both throw
// Refused if some are missing.
#pragma once

#include <span>
#include <vector>

#include "model/runtime/kernel.hpp"

namespace wavecheck::runtime {

// Bytes past the last argument are left out.
std::span<const std::byte> arguments_in(const Kernel& kernel, std::span<const std::byte> buffer);
// One pointer for each of kernel.info.arguments.
std::vector<std::byte> arguments_at(const Kernel& kernel, const void* const* pointers);

}  // namespace wavecheck::runtime
