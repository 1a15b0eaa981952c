#pragma once

#include <cstddef>
#include <span>

#include "model/finding/coverage.hpp"
#include "model/runtime/libraries.hpp"
#include "model/target/target.hpp"

namespace wavecheck::runtime {

// The user's lines that an image has code for on this target, each with a count of 0.
finding::Coverage source_lines_in(std::span<const std::byte> image, const Target& target,
                                  Libraries& libraries);

}  // namespace wavecheck::runtime
