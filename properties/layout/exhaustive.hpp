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

// Some 10^10 tiles and swizzles have up to `elements` elements, a power of two. Two sweeps cover
// them. Counted in vectors, each is the start of a *normal form*: the swizzle of single elements
// that has one row for each phase, as long as the original's phase.
//
// Every normal form maps each aligned block of `phases` elements onto itself, so it permutes any
// start that is made of whole blocks. This visits every element.
Sweep sweep_normal_forms(std::int64_t elements);
// For every width, vector, phase height and phase count, a tile is accepted only if it is made of
// whole blocks, and moves its vectors whole as the normal form does, whatever its height. This
// probes the lowest and the tallest tile at the edges of a phase and of a vector, and at random.
Sweep sweep_reductions(std::int64_t elements);

}  // namespace wavecheck::test
