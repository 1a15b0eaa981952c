// cast<To>(tile) converts every element of a tile of floats, and keeps the distribution.
#pragma once

#include "device/tile/tile.hpp"

namespace wavecheck::device {

// All but toward_zero give what convert gives. To fp32 they are the same, since that is exact.
enum class CastPath {
  plain,        // an element at a time
  packed,       // two at a time
  toward_zero,  // the same, rounding toward zero; a finite value stays finite
  subdword,     // an element at a time, assembled into whole registers
};

template <class To, Rounding kRounding, int kCount>
WAVECHECK_DEVICE void narrow_in_pairs(To (&to)[kCount], const float (&from)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; i += 2) {
    const bool has_partner = i + 1 < kCount;
    const Pair<To> pair = narrow<To, kRounding>(from[i], has_partner ? from[i + 1] : 0);
    to[i] = pair.low;
    if (has_partner) to[i + 1] = pair.high;
  }
}

template <class To, int kCount>
WAVECHECK_DEVICE void narrow_in_dwords(To (&to)[kCount], const float (&from)[kCount]) {
  constexpr int kPerDword = 4 / sizeof(To), kInDwords = kCount / kPerDword * kPerDword;
#pragma unroll
  for (int i = 0; i < kInDwords; i += kPerDword) {
    unsigned dword = 0;
#pragma unroll
    for (int part = 0; part < kPerDword; ++part)
      dword |= unsigned{convert<To>(from[i + part]).code} << (8 * sizeof(To) * part);
    __builtin_memcpy(&to[i], &dword, sizeof dword);
  }
#pragma unroll
  for (int i = kInDwords; i < kCount; ++i) to[i] = convert<To>(from[i]);
}

template <class To, CastPath kPath = CastPath::packed, class From, Distribution kDistribution>
WAVECHECK_DEVICE Tile<To, kDistribution> cast(const Tile<From, kDistribution>& tile) {
  static_assert(kSame<Wide<From>, float> && kSame<Wide<To>, float>,
                "dtype: cast is for floats of up to 32 bits; map convert over other tiles");
  if constexpr (kPath == CastPath::plain || !Small<To>) {
    return map([](From x) { return convert<To>(x); }, tile);
  } else {
    constexpr Rounding kRounding =
        kPath == CastPath::toward_zero ? Rounding::toward_zero : Rounding::nearest_even;
    const auto wide = cast<float>(tile);
    Tile<To, kDistribution> result;
#pragma unroll
    for (int i = 0; i < result.kRows; ++i) {
      if constexpr (kPath == CastPath::subdword)
        narrow_in_dwords(result.values[i], wide.values[i]);
      else
        narrow_in_pairs<To, kRounding>(result.values[i], wide.values[i]);
    }
    return result;
  }
}

template <class To, CastPath kPath = CastPath::packed>
WAVECHECK_DEVICE NullTile cast(NullTile /*absent*/) {
  return {};
}

}  // namespace wavecheck::device
