// Which tile of the output a workgroup computes. Plain C++, for the host as well.
//
// Hardware deals consecutive workgroups to the chiplets in turn. The chiplet remap renumbers them
// so that each chiplet gets runs of `chunk` ids, and the super-tile order walks those ids down the
// columns of a band of `wgm` rows. So neighbouring tiles share an L2. With all three at 2, the
// workgroups of a 5x3 grid take its tiles like this:
//
//    0  1  4
//    2  3  6
//    5  8  9
//    7 10 11
//   12 13 14
#pragma once

#include "device/tile/basics.hpp"

namespace wavecheck::device {

struct Grid {
  int rows = 1, columns = 1;
};

struct GridPlace {
  int row, column;
};

struct Remap {
  int wgm = 8, chiplets = 8, chunk = 64;
};

// Why a grid cannot be remapped in 32 bits; null if it can.
constexpr const char* remap_refusal(Remap remap, Grid grid = {}) {
  constexpr long long kMost = 0x7fffffff;
  if (remap.wgm < 1 || remap.chiplets < 1 || remap.chunk < 1)
    return "wgm, num_xcds and chunk must be positive";
  if (grid.rows < 1 || grid.columns < 1) return "num_pid_m and num_pid_n must be positive";
  if (1LL * remap.chiplets * remap.chunk > kMost) return "num_xcds * chunk must be below 2^31";
  if (1LL * grid.rows * grid.columns > kMost) return "num_pid_m * num_pid_n must be below 2^31";
  if (1LL * remap.wgm * grid.columns > kMost) return "wgm * num_pid_n must be below 2^31";
  return nullptr;
}

// The ids after the last whole block keep their places.
template <Remap kRemap>
constexpr unsigned chiplet_remap(unsigned workgroup, unsigned count) {
  static_assert(remap_refusal(kRemap) == nullptr, "remap: a number is not positive, or too large");
  constexpr unsigned kChiplets = kRemap.chiplets, kChunk = kRemap.chunk;
  constexpr unsigned kBlock = kChiplets * kChunk;
  if (workgroup >= count / kBlock * kBlock) return workgroup;
  const unsigned chiplet = workgroup % kChiplets, turn = workgroup / kChiplets;
  return turn / kChunk * kBlock + chiplet * kChunk + turn % kChunk;
}

// What the order divides by: each an unsigned, or a Divisor that the host has prepared.
template <class Number>
struct Bands {
  Number tiles;        // of a whole band
  Number last_height;  // the last band may be short
};

constexpr Bands<unsigned> bands_of(Remap remap, Grid grid) {
  return {static_cast<unsigned>(remap.wgm * grid.columns),
          static_cast<unsigned>((grid.rows - 1) % remap.wgm + 1)};
}

template <Remap kRemap, class Number>
constexpr GridPlace super_tile_order(unsigned id, Grid grid, const Bands<Number>& bands) {
  constexpr unsigned kBand = kRemap.wgm;
  const unsigned first_row = id / bands.tiles * kBand;
  const unsigned within = id - first_row * static_cast<unsigned>(grid.columns);
  const unsigned height = lesser(kBand, static_cast<unsigned>(grid.rows) - first_row);
  const unsigned column = height == kBand ? within / kBand : within / bands.last_height;
  return {static_cast<int>(first_row + within - column * height), static_cast<int>(column)};
}

// For a grid that is known at run time, and that remap_refusal accepts. A workgroup past the last
// tile gets the place just below the grid.
template <Remap kRemap, class Number>
constexpr GridPlace place_of(unsigned workgroup, Grid grid, const Bands<Number>& bands) {
  const auto count = static_cast<unsigned>(grid.rows * grid.columns);
  if (workgroup >= count) return {grid.rows, 0};
  return super_tile_order<kRemap>(chiplet_remap<kRemap>(workgroup, count), grid, bands);
}

template <Remap kRemap>
constexpr GridPlace place_of(unsigned workgroup, Grid grid) {
  return place_of<kRemap>(workgroup, grid, bands_of(kRemap, grid));
}

// For a grid that is known at compile time, where most of the divisions become multiplications.
template <Remap kRemap, Grid kGrid>
constexpr GridPlace place_of(unsigned workgroup) {
  static_assert(remap_refusal(kRemap, kGrid) == nullptr,
                "remap: a number is not positive, or too large");
  return place_of<kRemap>(workgroup, kGrid);
}

}  // namespace wavecheck::device
