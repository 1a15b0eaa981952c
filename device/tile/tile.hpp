// A tile spread over the registers of a workgroup, and what a thread does to its own part of it.
//
//   auto sums = map([](float a, float b) { return a + b; }, left, right);
//   for_each([](float& sum, float bias) { sum += bias; }, sums, biases);
#pragma once

#include "device/tile/convert.hpp"

namespace wavecheck::device {

template <class T, Distribution kSpread>
struct Tile {
  using Element = T;
  static constexpr Distribution kDistribution = kSpread;
  static constexpr int kRows = kSpread.rows.owned(), kColumns = kSpread.columns.owned();

  T values[kRows][kColumns];
};

// Stands for an optional tile that is absent. Whatever is done with it does nothing.
struct NullTile {};

template <class... Tiles>
constexpr bool kAnyNull = (kSame<const Tiles, const NullTile> || ...);

// Hands `f` references to the same element of each tile.
template <class F, class First, class... Rest>
WAVECHECK_DEVICE void for_each(F f, First& first, Rest&... rest) {
  if constexpr (!kAnyNull<First, Rest...>) {
    static_assert(((Rest::kDistribution == First::kDistribution) && ...),
                  "the tiles have different distributions: convert one with redistribute");
#pragma unroll
    for (int i = 0; i < First::kRows; ++i)
#pragma unroll
      for (int j = 0; j < First::kColumns; ++j) f(first.values[i][j], rest.values[i][j]...);
  }
}

// The tile of what `f` makes of the same element of each tile.
template <class F, class First, class... Rest>
WAVECHECK_DEVICE auto map(F f, const First& first, const Rest&... rest) {
  if constexpr (kAnyNull<First, Rest...>) {
    return NullTile{};
  } else {
    Tile<decltype(f(first.values[0][0], rest.values[0][0]...)), First::kDistribution> results;
    for_each([&](auto& result, const auto&... values) { result = f(values...); }, results, first,
             rest...);
    return results;
  }
}

// References to tiles, which for_each and map take in place of the tiles themselves.
template <class Unpack>
struct TileTuple {
  Unpack unpack;
};

template <class... Tiles>
WAVECHECK_DEVICE auto tie(Tiles&... tiles) {
  const auto unpack = [&](auto use) { return use(tiles...); };
  return TileTuple<decltype(unpack)>{unpack};
}

template <class F, class Unpack>
WAVECHECK_DEVICE void for_each(F f, TileTuple<Unpack> tuple) {
  tuple.unpack([&](auto&... tiles) { for_each(f, tiles...); });
}

template <class F, class Unpack>
WAVECHECK_DEVICE auto map(F f, const TileTuple<Unpack>& tuple) {
  return tuple.unpack([&](const auto&... tiles) { return map(f, tiles...); });
}

template <Distribution kDistribution, class T>
WAVECHECK_DEVICE Tile<T, kDistribution> filled(T value) {
  Tile<T, kDistribution> tile;
  for_each([&](T& element) { element = value; }, tile);
  return tile;
}

// Converts `value` to the type of the elements.
template <class AnyTile, class Value>
WAVECHECK_DEVICE void set(AnyTile& tile, Value value) {
  for_each([&]<class T>(T& element) { element = convert<T>(value); }, tile);
}

// Zero is all zero bits in every type, so this clears whole registers.
template <class AnyTile>
WAVECHECK_DEVICE void clear(AnyTile& tile) {
  tile = {};
}

}  // namespace wavecheck::device
