// Which output tile a workgroup computes.
//
// Hardware deals consecutive workgroups round-robin to the chiplets. The chiplet remap renumbers
// them so that each chiplet gets runs of `chunk` consecutive ids, and the super-tile order walks
// those ids down the columns of a band of `wgm` rows. On a 5x3 grid with wgm, chiplets and chunk
// all 2, workgroups 0, 1, 2, 3 become ids 0, 2, 1, 3 and tiles (0,0), (0,1), (1,0), (1,1).
// The law: each step, and so their composition, is a bijection.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "model/layout/base/divisor.hpp"

namespace wavecheck::layout {

struct Grid {
  std::int64_t rows, columns;
  bool operator==(const Grid&) const = default;
};

struct Tile {
  std::int64_t row, column;
  bool operator==(const Tile&) const = default;
};

// Kernels compute all this in signed 32 bits, so constructors throw std::invalid_argument for what
// would overflow there, as for an argument that is not positive. So does an id outside the grid.
std::int64_t tile_count(Grid grid);

namespace detail {
[[noreturn]] void reject_id(std::int64_t id, std::int64_t count);
inline std::uint32_t checked_id(std::int64_t id, std::uint32_t count) {
  if (static_cast<std::uint64_t>(id) >= count) reject_id(id, count);
  return static_cast<std::uint32_t>(id);
}
}  // namespace detail

class ChipletRemap {
 public:
  ChipletRemap(std::int64_t grid_size, std::int64_t chiplets, std::int64_t chunk);

  std::int64_t grid_size() const { return size_; }
  std::int64_t operator()(std::int64_t workgroup) const {
    return transpose(workgroup, chiplets_, chunk_);
  }
  std::int64_t inverse(std::int64_t id) const { return transpose(id, chunk_, chiplets_); }

 private:
  // Transposes each whole block of `height` rows of `width` ids, and leaves the tail alone.
  std::int64_t transpose(std::int64_t number, const Divisor& width, const Divisor& height) const {
    const std::uint32_t id = detail::checked_id(number, size_);
    if (id >= tail_) return id;
    // block * block_size + column * height + row % height, with the remainders multiplied out.
    const std::uint32_t row = id / width, block = id / block_;
    return id * height.value() - row * (block_.value() - 1) +
           block * (block_.value() - height.value());
  }

  std::uint32_t size_, tail_;
  Divisor chiplets_, chunk_, block_;
};

class SuperTileOrder {
 public:
  SuperTileOrder(Grid grid, std::int64_t wgm);

  Tile operator()(std::int64_t number) const {
    const std::uint32_t id = detail::checked_id(number, size_);
    if (id >= short_band_start_) {
      const std::uint32_t within = id - short_band_start_;
      return {short_band_row_ + within % short_height_, within / short_height_};
    }
    // The two divisions do not wait for each other, as they would by way of id % band_.
    const std::uint32_t band = id / band_, column = id / wgm_;
    return {id - (column - band) * wgm_.value(), column - band * grid_.columns};
  }
  std::int64_t inverse(Tile tile) const;

 private:
  Grid grid_;
  std::uint32_t size_, short_band_row_, short_band_start_;
  Divisor wgm_, short_height_, band_;
};

struct RemapOptions {
  std::int64_t wgm = 8, chiplets = 8, chunk = 64;
};

// The chiplet remap, then the super-tile order.
class GridRemap {
 public:
  GridRemap(Grid grid, RemapOptions options)
      : chiplet_remap_(tile_count(grid), options.chiplets, options.chunk),
        order_(grid, options.wgm) {}

  std::int64_t grid_size() const { return chiplet_remap_.grid_size(); }
  const ChipletRemap& chiplet_remap() const { return chiplet_remap_; }
  Tile operator()(std::int64_t workgroup) const { return order_(chiplet_remap_(workgroup)); }
  std::int64_t inverse(Tile tile) const { return chiplet_remap_.inverse(order_.inverse(tile)); }

 private:
  ChipletRemap chiplet_remap_;
  SuperTileOrder order_;
};

// Why a remap is no bijection: some tile is missed, because another is hit twice or lies outside.
struct RemapFault {
  Grid grid;
  Tile missed;
  Tile hit;
  std::int64_t workgroup;                         // the first that goes wrong; it takes `hit`
  std::optional<std::int64_t> earlier_workgroup;  // took `hit` too; none if `hit` is outside
};

using AnyRemap = std::function<Tile(std::int64_t workgroup, Grid grid)>;

// Checks one grid of at most 2^26 tiles.
std::optional<RemapFault> find_fault(const AnyRemap& remap, Grid grid);

// Checks every grid up to `largest` (of at most 2^16 tiles), by rising tile count and then rows.
std::optional<RemapFault> find_smallest_fault(const AnyRemap& remap, Grid largest = {64, 64});

}  // namespace wavecheck::layout
