#include "properties/layout/exhaustive.hpp"

#include <vector>

#include "model/layout/arithmetic.hpp"
#include "model/layout/grid.hpp"
#include "model/layout/swizzle.hpp"

namespace wavecheck::test {
namespace {

using namespace layout;

// inverse() throws for a tile outside the grid. So if it undoes the remap, that is a bijection.
bool is_undone(const GridRemap& remap) {
  for (std::int64_t workgroup = 0; workgroup < remap.grid_size(); ++workgroup)
    if (remap.inverse(remap(workgroup)) != workgroup) return false;
  return true;
}

bool permutes_whole_vectors(const LdsLayout& layout) {
  const auto [rows, columns, bits] = layout.shape();
  const std::int64_t vector = layout.swizzle().vector;
  std::vector<char> taken(static_cast<std::size_t>(rows * columns));
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; column += vector) {
      const std::int64_t first = layout.offset(row, column);
      // Runs that are all `vector` long and fill the tile without overlap are aligned.
      if (first < 0 || first + vector > rows * columns) return false;
      for (std::int64_t i = 0; i < vector; ++i)
        if (layout.offset(row, column + i) != first + i ||
            taken[static_cast<std::size_t>(first + i)]++ != 0)
          return false;
    }
  }
  return true;
}

}  // namespace

Sweep sweep_remaps(std::int64_t side) {
  constexpr std::int64_t kChunks[] = {1, 2, 3, 4, 8, 16, 32, 64};
  Sweep sweep;
  Index at(5);
  do {
    const Index arguments{at[0] + 1, at[1] + 1, at[2] + 1, at[3] + 1, kChunks[at[4]]};
    ++sweep.cases;
    if (!is_undone(
            GridRemap({arguments[0], arguments[1]}, {arguments[2], arguments[3], arguments[4]})))
      sweep.failure = "rows, columns, wgm, chiplets, chunk: " + joined(arguments);
  } while (sweep.failure.empty() && advance(at, {side, side, 16, 8, std::ssize(kChunks)}));
  return sweep;
}

Sweep sweep_swizzles(std::int64_t rows, std::int64_t columns, bool only_powers_of_two) {
  const auto next = [&](std::int64_t size) { return only_powers_of_two ? 2 * size : size + 1; };
  const TileShape shape{rows, columns, 8};
  Sweep sweep;
  for (std::int64_t vector = 1; vector <= columns; vector = next(vector)) {
    for (std::int64_t rows_per_phase = 1; rows_per_phase <= rows;
         rows_per_phase = next(rows_per_phase)) {
      for (std::int64_t phases = 2; vector * phases <= rows_per_phase * columns; phases *= 2) {
        const XorSwizzle swizzle{vector, rows_per_phase, phases};
        if (!permutes(swizzle, shape)) continue;
        ++sweep.cases;
        if (permutes_whole_vectors(LdsLayout(shape, swizzle))) continue;
        sweep.failure =
            "vector, rows per phase, phases: " + joined(Index{vector, rows_per_phase, phases});
        return sweep;
      }
    }
  }
  return sweep;
}

}  // namespace wavecheck::test
