// Loops over billions of points, kept apart from Catch2 so that they can be optimised cheaply.
#pragma once

#include <cstdint>
#include <string>

namespace wavecheck::test {

struct Sweep {
  std::int64_t cases = 0;
  std::string failure;  // the first; empty if there is none
};

// Every grid up to `side` by `side`, with wgm 1 to 16, 1 to 8 chiplets and eight chunks.
Sweep sweep_remaps(std::int64_t side);

// Every XOR swizzle that a tile of bytes accepts, or those whose three numbers are powers of two.
Sweep sweep_swizzles(std::int64_t rows, std::int64_t columns, bool only_powers_of_two);

}  // namespace wavecheck::test
