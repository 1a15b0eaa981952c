#include "model/wave/alu/shuffle.hpp"

#include <immintrin.h>

#include <algorithm>

namespace wavecheck::wave {

std::optional<LaneShuffle> LaneShuffle::of(const LanePattern& pattern, u32 lane_count) {
  LaneShuffle shuffle;
  shuffle.lane_count_ = lane_count;
  for (u32 first = 0; first < lane_count; first += kWidth) {
    Group& group = shuffle.groups_[first / kWidth];
    u32 used = 0;
    for (u32 i = 0; i < kWidth; ++i) {
      const u32 from = pattern[first + i];
      if (from == kNoLane) continue;
      u32 which = 0;
      while (which < used && group.sources[which] != from - from % kWidth) ++which;
      if (which == group.sources.size()) return std::nullopt;
      used = std::max(used, which + 1);
      group.sources[which] = from - from % kWidth;
      group.picks[i] = from % kWidth | which << 31;
      group.kept[i] = ~0U;
    }
  }
  return shuffle;
}

template <u32 Count>
[[gnu::target(WAVECHECK_AVX2)]] void LaneShuffle::apply(const Group* groups, u32* dst,
                                                        const u32* source) {
  __m256 results[Count];
#pragma GCC unroll 8
  for (u32 i = 0; i < Count; ++i) {
    const Group& group = groups[i];
    const __m256i picks = *reinterpret_cast<const __m256i_u*>(group.picks.data());
    const __m256 first = *reinterpret_cast<const __m256_u*>(source + group.sources[0]);
    const __m256 second = *reinterpret_cast<const __m256_u*>(source + group.sources[1]);
    results[i] = _mm256_and_ps(
        _mm256_blendv_ps(_mm256_permutevar8x32_ps(first, picks),
                         _mm256_permutevar8x32_ps(second, picks), _mm256_castsi256_ps(picks)),
        *reinterpret_cast<const __m256_u*>(group.kept.data()));
  }
#pragma GCC unroll 8
  for (u32 i = 0; i < Count; ++i) *reinterpret_cast<__m256_u*>(dst + i * kWidth) = results[i];
}

void LaneShuffle::apply(u32* dst, const u32* source) const {
  if (lane_count_ == kMaxLanes)
    apply<kMaxLanes / kWidth>(groups_.data(), dst, source);
  else
    apply<kMaxLanes / kWidth / 2>(groups_.data(), dst, source);
}

}  // namespace wavecheck::wave
