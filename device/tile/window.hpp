// A window is a place in a matrix, at which tiles are loaded and stored:
//
//   const Window from{input, descriptor, first_row, first_column};
//   const auto tile = load<striped(64, 32, 8, 256)>(from);
//
// Each access is the widest vector that the descriptor and the distribution both allow. Padding
// reads as a value of the caller's choice, and is not written.
#pragma once

#include "device/tile/descriptor.hpp"
#include "device/tile/tile.hpp"

namespace wavecheck::device {

constexpr int kWidestAccess = 16;  // bytes

template <class T, class Descriptor>
struct Window {
  // In place of a deduction guide, which ROCm's compilers take for a function of the host.
  WAVECHECK_DEVICE Window(T* data, const Descriptor& descriptor = {}, unsigned row = 0,
                          unsigned column = 0)
      : data(data), descriptor(descriptor), row(row), column(column) {}

  T* data;
  Descriptor descriptor;
  unsigned row, column;
};

// How one thread moves its part of a tile.
template <class T, Distribution kDistribution, Vectors kVectors>
struct Mover {
  static constexpr bool kDown = kVectors.along == Along::rows;
  static constexpr int kWidth = gcd(gcd(kVectors.width, kWidestAccess / sizeof(T)),
                                    (kDown ? kDistribution.rows : kDistribution.columns).run());
  static constexpr bool kWhole = kVectors.whole || kWidth == 1;
  using Part = Tile<T, kDistribution>;
  using Vector = Array<T, kWidth>;
  using Raw = Words<sizeof(Vector)>;

  // Calls f(i, j, run) for the vector that starts at values[i][j].
  template <class AnyWindow, class F>
  WAVECHECK_DEVICE static void for_each_vector(const AnyWindow& window, F f) {
    const unsigned row = window.row + coordinate<kDistribution.rows>(thread_id(), 0);
    const unsigned column = window.column + coordinate<kDistribution.columns>(thread_id(), 0);
#pragma unroll
    for (int i = 0; i < Part::kRows; i += kDown ? kWidth : 1)
#pragma unroll
      for (int j = 0; j < Part::kColumns; j += kDown ? 1 : kWidth)
        f(i, j,
          window.descriptor.locate(row + coordinate<kDistribution.rows>(0, i),
                                   column + coordinate<kDistribution.columns>(0, j)));
  }

  // Along a row these copy whole registers, which spares unpacking small elements.
  WAVECHECK_DEVICE static Raw get(const Part& tile, int i, int j) {
    Vector vector;
    if constexpr (kDown) {
#pragma unroll
      for (int n = 0; n < kWidth; ++n) vector[n] = tile.values[i + n][j];
    } else {
      __builtin_memcpy(&vector, &tile.values[i][j], sizeof vector);
    }
    return bit_cast<Raw>(vector);
  }

  WAVECHECK_DEVICE static void put(Part& tile, int i, int j, Raw raw) {
    if constexpr (kDown) {
      const auto vector = bit_cast<Vector>(raw);
#pragma unroll
      for (int n = 0; n < kWidth; ++n) tile.values[i + n][j] = vector[n];
    } else {
      __builtin_memcpy(&tile.values[i][j], &raw, sizeof raw);
    }
  }

  template <class Offset>
  WAVECHECK_DEVICE static bool is_whole(const T* first, const Run<Offset>& run) {
    const bool is_aligned = reinterpret_cast<unsigned long long>(first) % sizeof(Raw) == 0;
    return kWhole || (is_aligned & (run.step == 1) & (run.count >= kWidth));
  }

  template <class Offset>
  WAVECHECK_DEVICE static Raw read(const T* data, const Run<Offset>& run, T padding) {
    Vector vector;
#pragma unroll
    for (int n = 0; n < kWidth; ++n) vector[n] = padding;
    if (!run.exists) return bit_cast<Raw>(vector);
    const T* first = data + run.offset;
    if (is_whole(first, run)) return *reinterpret_cast<const Raw*>(first);
#pragma unroll
    for (int n = 0; n < kWidth; ++n) {
      // Reading the first element again costs less than a branch.
      const T value = first[n < run.count ? n * run.step : 0];
      if (n < run.count) vector[n] = value;
    }
    return bit_cast<Raw>(vector);
  }

  template <class Offset>
  WAVECHECK_DEVICE static void write(T* data, const Run<Offset>& run, Raw raw) {
    if (!run.exists) return;
    T* first = data + run.offset;
    if (is_whole(first, run)) {
      *reinterpret_cast<Raw*>(first) = raw;
      return;
    }
    const auto vector = bit_cast<Vector>(raw);
#pragma unroll
    for (int n = 0; n < kWidth; ++n)
      if (n < run.count) first[n * run.step] = vector[n];
  }
};

template <Distribution kDistribution, class T, class Descriptor>
WAVECHECK_DEVICE auto load(const Window<const T, Descriptor>& window, T padding = {}) {
  using Moves = Mover<T, kDistribution, Descriptor::kVectors>;
  Tile<T, kDistribution> tile;
  Moves::for_each_vector(window, [&](int i, int j, const auto& run) {
    Moves::put(tile, i, j, Moves::read(window.data, run, padding));
  });
  return tile;
}

template <class T, class Descriptor, Distribution kDistribution>
WAVECHECK_DEVICE void store(const Window<T, Descriptor>& window,
                            const Tile<T, kDistribution>& tile) {
  using Moves = Mover<T, kDistribution, Descriptor::kVectors>;
  if (!holds_first_copy<kDistribution>(thread_id())) return;
  Moves::for_each_vector(window, [&](int i, int j, const auto& run) {
    Moves::write(window.data, run, Moves::get(tile, i, j));
  });
}

template <class T, class Descriptor>
WAVECHECK_DEVICE void store(const Window<T, Descriptor>& /*window*/, NullTile /*absent*/) {}

struct Place {
  long long offset;
  bool exists;
};

// Where each element of the tile that load gives has come from.
template <Distribution kDistribution, class T, class Descriptor>
WAVECHECK_DEVICE Tile<Place, kDistribution> places(const Window<const T, Descriptor>& window) {
  using Moves = Mover<T, kDistribution, Descriptor::kVectors>;
  Tile<Place, kDistribution> tile;
  Moves::for_each_vector(window, [&](int i, int j, const auto& run) {
#pragma unroll
    for (int n = 0; n < Moves::kWidth; ++n) {
      Place& place = Moves::kDown ? tile.values[i + n][j] : tile.values[i][j + n];
      place = {run.offset + n * run.step, run.exists && (Moves::kWhole || n < run.count)};
    }
  });
  return tile;
}

}  // namespace wavecheck::device
