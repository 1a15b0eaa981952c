// Tiles in LDS, and moving a tile between threads through one.
//
// Lanes that read down a column would all meet in one bank, so rows are swizzled: the number of
// each vector is XORed with its row's phase. With 8 columns, vectors of 2 and 4 phases, rows hold
//
//   01 23 45 67      23 01 67 45      45 67 01 23      67 45 23 01
#pragma once

#include "device/tile/window.hpp"

namespace wavecheck::device {

struct Swizzle {
  int vector = 1;  // elements
  int rows_per_phase = 1;
  int phases = 1;
};

// Sends the vectors of a column to all the banks in turn.
constexpr Swizzle spreading_swizzle(int columns, int element_bytes) {
  const int line = kLdsBanks * 4 / element_bytes;
  const int vector = gcd(columns, kWidestAccess / element_bytes);
  // Rows that start in different banks need no different phases.
  const int period = gcd(columns, line);
  return {.vector = vector, .rows_per_phase = line / period, .phases = period / vector};
}

template <int kColumns, Swizzle kSwizzle>
struct Swizzled {
  static_assert(is_power_of_two(kSwizzle.phases) &&
                    divides(kSwizzle.vector * kSwizzle.phases, kColumns),
                "a swizzle must keep each vector in its row");
  static constexpr Vectors kVectors{.width = kSwizzle.vector, .whole = true};

  WAVECHECK_DEVICE static Run<unsigned> locate(unsigned row, unsigned column) {
    constexpr unsigned kVector = kSwizzle.vector;
    const unsigned phase = row / kSwizzle.rows_per_phase % kSwizzle.phases;
    return {row * kColumns + (column / kVector ^ phase) * kVector + column % kVector};
  }
};

// Declare one with WAVECHECK_LDS. Barriers are the caller's.
template <class T, int kRows, int kColumns,
          Swizzle kSwizzle = spreading_swizzle(kColumns, sizeof(T))>
struct LdsTile {
  using Descriptor = Swizzled<kColumns, kSwizzle>;

  alignas(kWidestAccess) T elements[kRows * kColumns];

  WAVECHECK_DEVICE Window<T, Descriptor> for_writing() { return {elements}; }
  WAVECHECK_DEVICE Window<const T, Descriptor> at(unsigned row, unsigned column) const {
    return {elements, {}, row, column};
  }
};

template <class T, Distribution kDistribution>
using LdsTileFor = LdsTile<T, kDistribution.rows.length(), kDistribution.columns.length()>;

// The same elements in another distribution. All threads of the workgroup must call it.
template <Distribution kTo, class T, Distribution kFrom>
WAVECHECK_DEVICE Tile<T, kTo> redistribute(const Tile<T, kFrom>& tile, LdsTileFor<T, kFrom>& lds) {
  static_assert(kTo.rows.length() == kFrom.rows.length() &&
                    kTo.columns.length() == kFrom.columns.length() && kTo.threads == kFrom.threads,
                "redistribute changes neither the shape of a tile nor the number of threads");
  if constexpr (kTo == kFrom) {
    return tile;
  } else {
    barrier();  // others may still be reading what was there
    store(lds.for_writing(), tile);
    barrier();
    return load<kTo>(lds.at(0, 0));
  }
}

// With LDS of its own.
template <Distribution kTo, class T, Distribution kFrom>
WAVECHECK_DEVICE Tile<T, kTo> redistribute(const Tile<T, kFrom>& tile) {
  static_assert(kTo == kFrom || sizeof(LdsTileFor<T, kFrom>) <= kLdsBytes,
                "lds_size: the tile does not fit in LDS");
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): LDS has none
  WAVECHECK_LDS LdsTileFor<T, kFrom> lds;
  return redistribute<kTo>(tile, lds);
}

}  // namespace wavecheck::device
