#include "properties/layout/exhaustive.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "model/layout/base/arithmetic.hpp"
#include "model/layout/grid/grid.hpp"
#include "model/layout/lds/swizzle.hpp"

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

LdsLayout normal_form(std::int64_t run, std::int64_t phases, std::int64_t elements) {
  return LdsLayout({(elements + run - 1) / run, run, 8}, {1, 1, phases});
}

bool permutes_each_block(const LdsLayout& layout, std::int64_t elements) {
  const std::int64_t run = layout.shape().columns, phases = layout.swizzle().phases;
  std::vector<std::uint32_t> hit(static_cast<std::size_t>(elements));
  for (std::int64_t row = 0; row * run < elements; ++row) {
    const std::int64_t columns = std::min(run, elements - row * run);
    for (std::int64_t column = 0; column < columns; ++column) {
      const std::int64_t offset = layout.offset(row, column);
      if (static_cast<std::uint64_t>(offset ^ (row * run + column)) >=
          static_cast<std::uint64_t>(phases))
        return false;
      hit[static_cast<std::size_t>(offset)] = 1;
    }
  }
  return std::accumulate(hit.begin(), hit.end(), 0U) == elements;
}

bool follows(const LdsLayout& layout, const LdsLayout& normal, std::minstd_rand& random) {
  const auto [rows, columns, bits] = layout.shape();
  const auto [vector, height, phases] = layout.swizzle();
  const std::int64_t run = normal.shape().columns;
  const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random()) % end; };
  const Tile probes[] = {{height - 1, columns - 1},
                         {std::min(height, rows - 1), 0},
                         {rows - 1, vector - 1},
                         {rows - 1, columns - vector},
                         {below(rows), below(columns)}};
  return std::ranges::all_of(probes, [&](Tile at) {
    const std::int64_t index = (at.row * columns + at.column) / vector;
    return layout.offset(at.row, at.column) ==
           normal.offset(index / run, index % run) * vector + at.column % vector;
  });
}

// `rows` serves as a tile's height, and then as a phase's.
bool reduces(std::int64_t rows, std::int64_t columns, std::int64_t vector, std::int64_t phases,
             std::int64_t elements, std::minstd_rand& random) {
  // The fewest rows that are made of whole blocks.
  const std::int64_t step = phases / std::gcd(phases, columns / vector);
  const TileShape tallest{elements / columns / step * step, columns, 8};
  const XorSwizzle swizzle{vector, rows, phases};
  const bool whole = rows % step == 0;
  if (permutes({vector, step, phases}, {rows, columns, 8}) != whole ||
      permutes(swizzle, tallest) != whole)
    return false;
  if (!whole) return true;
  const LdsLayout normal = normal_form(rows * columns / vector, phases, elements);
  return follows(LdsLayout({rows, columns, 8}, swizzle), normal, random) &&
         follows(LdsLayout(tallest, swizzle), normal, random);
}

}  // namespace

Sweep sweep_normal_forms(std::int64_t elements) {
  Sweep sweep;
  for (std::int64_t phases = 2; phases <= elements; phases *= 2) {
    for (std::int64_t run = phases; run <= elements; run += phases) {
      ++sweep.cases;
      if (!permutes_each_block(normal_form(run, phases, elements), elements))
        return {sweep.cases, "run, phases: " + joined(Index{run, phases})};
    }
  }
  return sweep;
}

Sweep sweep_reductions(std::int64_t elements) {
  std::minstd_rand random(1);
  Sweep sweep;
  for (std::int64_t vector = 1; vector <= elements; ++vector) {
    for (std::int64_t columns = vector; columns <= elements; columns += vector) {
      for (std::int64_t rows = 1; rows * columns <= elements; ++rows) {
        ++sweep.cases;
        for (std::int64_t phases = 1; phases * vector <= 2 * elements; phases *= 2)
          if (!reduces(rows, columns, vector, phases, elements, random))
            return {sweep.cases, "rows, columns, vector, phases: " +
                                     joined(Index{rows, columns, vector, phases})};
      }
    }
  }
  return sweep;
}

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
