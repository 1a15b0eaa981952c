// What the kernels that only move things should compute: the grid remap and the TDM copy. Both are
// done by rearranging whole arrays, with no formula for an index.
#pragma once

#include <cstdint>

#include "reference/format.hpp"

namespace wavecheck::reference {

using Indices = std::vector<std::int64_t>;

struct Remapping {
  std::int64_t rows, columns, wgm, chiplets, chunk;
};

struct Remapped {
  Values ids;     // for each workgroup, its number after the chiplet remap
  Values takers;  // for each tile, row by row, the workgroup that takes it
};

Remapped remap_grid(const Remapping& remapping);

// result[i][j]... = source[chosen[0][i]][chosen[1][j]]..., or 0 for an index past its extent. Both
// are dense, with the last axis fastest.
Values select(Values source, const Indices& extents, const std::vector<Indices>& chosen);

}  // namespace wavecheck::reference
