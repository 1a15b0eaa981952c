// Reductions along the rows of a tile: within each thread, then across lanes, then across waves.
//
//   const auto row_sums = reduce(tile, [](float a, float b) { return a + b; });
//
// `combine` must not care about the order. An element may be a struct of 4, 8 or 16 bytes.
#pragma once

#include "device/tile/lds.hpp"

namespace wavecheck::device {

constexpr Distribution with_columns(Distribution distribution, const Axis& columns) {
  distribution.columns = columns;
  return distribution;
}

// Leaves each thread one column. A loop can keep that, and call reduce once at its end.
template <class T, Distribution kFrom, class Combine>
WAVECHECK_DEVICE auto reduce_in_thread(const Tile<T, kFrom>& tile, Combine combine) {
  Tile<T, with_columns(kFrom, kFrom.columns.across_threads())> result;
#pragma unroll
  for (int i = 0; i < tile.kRows; ++i) {
    result.values[i][0] = tile.values[i][0];
#pragma unroll
    for (int j = 1; j < tile.kColumns; ++j)
      result.values[i][0] = combine(result.values[i][0], tile.values[i][j]);
  }
  return result;
}

struct LanesAndRest {
  unsigned lane_bits = 0;  // of the lane's number, that tell columns apart
  Axis rest;
};

constexpr LanesAndRest split_at_wave(const Axis& columns) {
  LanesAndRest split;
  for (Digit digit : columns.digits) {
    if (digit.is_own()) continue;
    for (; digit.radix % 2 == 0 && is_power_of_two(digit.weight) && digit.weight < kWaveSize;
         digit = {digit.radix / 2, digit.weight * 2})
      split.lane_bits |= digit.weight;
    split.rest.append(digit);
  }
  return split;
}

template <class T>
WAVECHECK_DEVICE T from_other_lane(const T& value, unsigned mask) {
  auto words = bit_cast<Array<unsigned, sizeof(T) / 4>>(value);
#pragma unroll
  for (unsigned& word : words.items) word = exchange_lanes(word, mask);
  return bit_cast<T>(words);
}

// One column, of which every thread that held part of a row has a copy. All threads of the
// workgroup must call it.
template <class T, Distribution kFrom, class Combine>
WAVECHECK_DEVICE auto reduce(const Tile<T, kFrom>& tile, Combine combine) {
  constexpr LanesAndRest kSplit = split_at_wave(kFrom.columns);
  constexpr unsigned kLaneBits = kSplit.lane_bits;
  auto partial =
      bit_cast<Tile<T, with_columns(kFrom, kSplit.rest)>>(reduce_in_thread(tile, combine));
#pragma unroll
  for (unsigned bit = 1; bit < kWaveSize; bit *= 2) {
    if ((kLaneBits & bit) != 0)
      for_each([&](T& value) { value = combine(value, from_other_lane(value, bit)); }, partial);
  }
  constexpr Distribution kWholeRows = with_columns(kFrom, own(kSplit.rest.length()));
  return reduce_in_thread(redistribute<kWholeRows>(partial), combine);
}

}  // namespace wavecheck::device
