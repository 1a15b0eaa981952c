// Each workgroup signs the tile that the remap gives it. There may be more workgroups than tiles.
#pragma once

#include "device/grid/arguments.hpp"
#include "device/platform.hpp"

namespace wavecheck::device {

template <Remap kRemap>
WAVECHECK_DEVICE void sign(const GridArguments& a, Grid grid, GridPlace place) {
  if (thread_id() != 0 || place.row == grid.rows) return;
  a.ids[workgroup_id()] = chiplet_remap<kRemap>(workgroup_id(), grid.rows * grid.columns);
  a.takers[place.row * grid.columns + place.column] = workgroup_id();
}

template <Remap kRemap>
WAVECHECK_DEVICE void sign_tiles(const GridArguments& a) {
  sign<kRemap>(a, a.grid, place_of<kRemap>(workgroup_id(), a.grid));
}

template <Remap kRemap, Grid kGrid>
WAVECHECK_DEVICE void sign_tiles(const GridArguments& a) {
  sign<kRemap>(a, kGrid, place_of<kRemap, kGrid>(workgroup_id()));
}

}  // namespace wavecheck::device
