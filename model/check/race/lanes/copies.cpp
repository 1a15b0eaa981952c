#include "model/check/race/lanes/copies.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "model/wave/base/lanes.hpp"

namespace wavecheck::check::race {
namespace {

// Whether the words look like floats that agree to the precision of bf16. A sum that cancels loses
// that much. Small integers have only zeros or only ones at the top.
bool are_close_floats(u32 a, u32 b) {
  constexpr u32 kTolerance = 1U << 16, kLeastNormal = 0x00800000, kSmallNegative = 0xfff00000;
  const auto [low, high] = std::minmax(a, b);
  return high - low <= kTolerance && (low & ~0U >> 1) >= kLeastNormal && high < kSmallNegative;
}

}  // namespace

bool exchanges_lanes(const wave::Operation& operation) {
  using enum wave::LaneCrossing;
  const wave::LaneCrossing crossing = operation.effects.crossing;
  return (crossing == among_active || crossing == dpp || crossing == permute) &&
         !operation.effects.memory.is_access();
}

bool form_a_group(wave::LaneMask lanes) {
  const u32 first = wave::first_lane(lanes);
  u32 varying = 0;
  wave::for_each_lane(lanes, [&](u32 lane) { varying |= lane ^ first; });
  return std::popcount(lanes) == 1 << std::popcount(varying);
}

u32 differing_words(const wave::Access& store, const Overlap& overlap, bool ignores_rounding) {
  constexpr u32 kDoubleTolerance = 1U << 20;
  const u32 words = (store.bytes + 3) / 4;
  const u32 unused_bits = store.bytes < 4 ? 32 - 8 * store.bytes : 0;
  u32 differing = 0;
  wave::for_each_lane(overlap.lanes, [&](u32 lane) {
    const auto values_at = [&](u32 word) {
      const u32* row = store.stored + word * wave::kMaxLanes;
      return std::pair(row[lane] << unused_bits, row[overlap.first_lane] << unused_bits);
    };
    for (u32 word = 0; word < words; ++word) {
      const auto [own, first] = values_at(word);
      if (own == first || (ignores_rounding && are_close_floats(own, first))) continue;
      const bool may_be_of_doubles = ignores_rounding && word % 2 == 0 && word + 1 < words &&
                                     std::min(own - first, first - own) < kDoubleTolerance;
      if (!may_be_of_doubles || !std::apply(are_close_floats, values_at(word + 1)))
        differing |= 1U << word;
    }
  });
  return differing;
}

}  // namespace wavecheck::check::race
