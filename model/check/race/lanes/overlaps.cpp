#include "model/check/race/lanes/overlaps.hpp"

#include <algorithm>
#include <bit>

#include "model/check/race/access_lines.hpp"

namespace wavecheck::check::race {
namespace {

using wave::kMaxLanes;

constexpr u32 kSpread = 0x9e3779b1;

bool have_same_values(const wave::Access& store, u32 lane, u32 other) {
  const u32 used = store.bytes < 4 ? (1U << 8 * store.bytes) - 1 : ~0U;
  u32 differences = 0;
  for (u32 word = 0; 4 * word < store.bytes; ++word)
    differences |= store.stored[word * kMaxLanes + lane] ^ store.stored[word * kMaxLanes + other];
  return (differences & used) == 0;
}

WAVECHECK_INLINE LaneSpread spread_of(const wave::Access& store) {
  const u32* offsets = store.offsets.data();
  const u32 first = offsets[wave::first_lane(store.lanes)];
  const u32 lane_count = store.lanes >> wave::kLaneBlock != 0 ? kMaxLanes : u32{wave::kLaneBlock};
  const auto shift = static_cast<u32>(std::bit_width(store.bytes - 1));
  u32 all_bits = 0, low_columns = 0, high_columns = 0;
  const auto add = [&](std::size_t lane, u32 on) WAVECHECK_INLINE_LAMBDA {
    const u32 distance = offsets[lane] - first, element = distance >> shift;
    const u32 column = 1U << element % 32 & on, is_high = 0 - (element >> 5 & 1);
    all_bits |= distance & on;
    low_columns |= column & ~is_high;
    high_columns |= column & is_high;
  };
  if (store.lanes == ~LaneMask{0})
    for (std::size_t lane = 0; lane < kMaxLanes; ++lane) add(lane, ~0U);
  else
    wave::for_all_lanes(lane_count, store.lanes, add);
  return {all_bits % (1U << shift) == 0,
          std::popcount(u64{high_columns} << 32 | low_columns) == std::popcount(store.lanes)};
}

}  // namespace

OverlapFinder::OverlapFinder() : spread_of_(wave::kPerLevel<spread_of>[wave::best_cpu_level()]) {}

std::span<const Overlap> OverlapFinder::find_among_scattered(const wave::Access& store) {
  const LaneSpread spread = spread_of_(store);
  found_.clear();
  if (!spread.are_aligned)
    find_by_sorting(store);
  else if (!spread.have_own_columns && may_have_equal_offsets(store))
    find_equal_offsets(store);
  return found_;
}

// Each lane claims the slot of its offset. If each then still has its own, no two are equal.
bool OverlapFinder::may_have_equal_offsets(const wave::Access& store) {
  const auto shift = std::bit_width(store.bytes - 1);
  const u32* offsets = store.offsets.data();
  u8* const claims = claims_.data();
  const auto slot_of = [&](u32 lane) { return (offsets[lane] >> shift) % claims_.size(); };
  visit_lanes(store.lanes, [&](u32 lane) { claims[slot_of(lane)] = static_cast<u8>(lane); });
  u32 lost = 0;
  visit_lanes(store.lanes, [&](u32 lane) { lost |= claims[slot_of(lane)] ^ lane; });
  return lost != 0;
}

// For aligned lanes, which overlap wholly or not at all.
void OverlapFinder::find_equal_offsets(const wave::Access& store) {
  std::array<u8, 256> by_hash{};           // the first lane with an offset, plus one
  std::array<u8, kMaxLanes> overlap_of{};  // by that lane: a position in found_, plus one
  wave::for_each_lane(store.lanes, [&](u32 lane) {
    const u32 offset = store.offsets[lane];
    auto slot = static_cast<u8>(offset * kSpread >> 24);
    while (by_hash[slot] != 0 && store.offsets[by_hash[slot] - 1U] != offset) ++slot;
    if (by_hash[slot] == 0) {
      by_hash[slot] = static_cast<u8>(lane + 1);
      return;
    }
    const u32 first = by_hash[slot] - 1U;
    if (overlap_of[first] == 0) {
      found_.push_back({offset, store.bytes, wave::lane_bit(first), first, lane, false});
      overlap_of[first] = static_cast<u8>(found_.size());
    }
    Overlap& overlap = found_[overlap_of[first] - 1U];
    overlap.lanes |= wave::lane_bit(lane);
    if (overlap.values_differ || have_same_values(store, first, lane)) return;
    overlap.second_lane = lane;
    overlap.values_differ = true;
  });
}

// If any lanes disagree on a byte, then two that are neighbours by offset do.
void OverlapFinder::find_by_sorting(const wave::Access& store) {
  std::array<u64, kMaxLanes> sorted;  // the offset, and then the lane
  std::size_t count = 0;
  wave::for_each_lane(store.lanes, [&](u32 lane) {
    sorted[count++] = u64{store.offsets[lane]} * kMaxLanes + lane;
  });
  std::ranges::sort(std::span(sorted).first(count));
  for (std::size_t i = 1; i < count; ++i) {
    const auto low = static_cast<u32>(sorted[i - 1] % kMaxLanes);
    const auto high = static_cast<u32>(sorted[i] % kMaxLanes);
    const u32 shift = store.offsets[high] - store.offsets[low];
    if (shift >= store.bytes) continue;
    bool differ = false;
    for (u32 byte = shift; byte < store.bytes; ++byte)
      differ |=
          stored_byte(store.stored, low, byte) != stored_byte(store.stored, high, byte - shift);
    found_.push_back({store.offsets[high], store.bytes - shift,
                      wave::lane_bit(low) | wave::lane_bit(high), std::min(low, high),
                      std::max(low, high), differ});
  }
}

}  // namespace wavecheck::check::race
