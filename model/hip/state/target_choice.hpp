#pragma once

#include <cstddef>
#include <span>

#include "model/target/target.hpp"

namespace wavecheck::hip {

// The target for a run without --arch: one that the first of the fat binaries with code for any
// target has, or else one of `module`, or else gfx942. Throws std::invalid_argument if there are
// fat binaries and none has code for a target of ours.
const Target& choose_target(std::span<const void* const> fat_binaries,
                            std::span<const std::byte> module);

}  // namespace wavecheck::hip
