#include "model/layout/grid/grid.hpp"

#include <algorithm>
#include <limits>

#include "model/layout/base/arithmetic.hpp"
#include "model/layout/base/reject.hpp"

namespace wavecheck::layout {
namespace {

std::uint32_t product_in_32_bits(std::int64_t a, std::string_view a_name, std::int64_t b,
                                 std::string_view b_name) {
  require_positive(a, a_name);
  require_positive(b, b_name);
  if (a > std::numeric_limits<std::int32_t>::max() / b)
    reject("{} ({}) times {} ({}) overflows a kernel's signed 32 bits", a_name, a, b_name, b);
  return static_cast<std::uint32_t>(a * b);
}

}  // namespace

void detail::reject_id(std::int64_t id, std::int64_t count) {
  reject("there is no workgroup {} in a grid of {}", id, count);
}

std::int64_t tile_count(Grid grid) {
  return product_in_32_bits(grid.rows, "the number of rows", grid.columns, "the number of columns");
}

ChipletRemap::ChipletRemap(std::int64_t grid_size, std::int64_t chiplets, std::int64_t chunk) {
  require_within(grid_size, 1, std::numeric_limits<std::int32_t>::max(), "the grid's size");
  const std::uint32_t block =
      product_in_32_bits(chiplets, "the number of chiplets", chunk, "the chunk");
  size_ = static_cast<std::uint32_t>(grid_size);
  tail_ = size_ / block * block;
  chiplets_ = Divisor(chiplets);
  chunk_ = Divisor(chunk);
  block_ = Divisor(block);
}

SuperTileOrder::SuperTileOrder(Grid grid, std::int64_t wgm)
    : grid_(grid), size_(static_cast<std::uint32_t>(tile_count(grid))) {
  band_ = Divisor(product_in_32_bits(wgm, "wgm", grid.columns, "the number of columns"));
  wgm_ = Divisor(wgm);
  short_band_row_ = static_cast<std::uint32_t>(grid.rows / wgm * wgm);
  short_band_start_ = static_cast<std::uint32_t>(short_band_row_ * grid.columns);
  short_height_ = Divisor(std::max<std::int64_t>(grid.rows % wgm, 1));
}

std::int64_t SuperTileOrder::inverse(Tile tile) const {
  if (tile.row < 0 || tile.row >= grid_.rows || tile.column < 0 || tile.column >= grid_.columns)
    reject("there is no tile ({}, {}) in a {}x{} grid", tile.row, tile.column, grid_.rows,
           grid_.columns);
  const std::int64_t within_band = static_cast<std::uint32_t>(tile.row) % wgm_;
  const Divisor& height = tile.row < short_band_row_ ? wgm_ : short_height_;
  return (tile.row - within_band) * grid_.columns + tile.column * height.value() + within_band;
}

std::optional<RemapFault> find_fault(const AnyRemap& remap, Grid grid) {
  const std::int64_t count = tile_count(grid);
  require_within(count, 1, 1 << 26, "the number of tiles to check");
  constexpr std::int32_t kNobody = -1;
  std::vector<std::int32_t> owners(static_cast<std::size_t>(count), kNobody);
  std::optional<RemapFault> fault;
  for (std::int32_t workgroup = 0; workgroup < count; ++workgroup) {
    const Tile tile = remap(workgroup, grid);
    if (tile.row < 0 || tile.row >= grid.rows || tile.column < 0 || tile.column >= grid.columns) {
      if (!fault) fault = {grid, {}, tile, workgroup, std::nullopt};
      continue;
    }
    std::int32_t& owner = owners[static_cast<std::size_t>(tile.row * grid.columns + tile.column)];
    if (owner != kNobody && !fault) fault = {grid, {}, tile, workgroup, owner};
    owner = workgroup;
  }
  if (fault) {
    const std::int64_t missed = std::ranges::find(owners, kNobody) - owners.begin();
    fault->missed = {missed / grid.columns, missed % grid.columns};
  }
  return fault;
}

std::optional<RemapFault> find_smallest_fault(const AnyRemap& remap, Grid largest) {
  const std::int64_t most = tile_count(largest);
  require_within(most, 1, 1 << 16, "the number of tiles in the largest grid to check");
  for (std::int64_t count = 1; count <= most; ++count)
    for (std::int64_t rows = 1; rows <= std::min(count, largest.rows); ++rows)
      if (count % rows == 0 && count / rows <= largest.columns)
        if (auto fault = find_fault(remap, {rows, count / rows})) return fault;
  return std::nullopt;
}

}  // namespace wavecheck::layout
