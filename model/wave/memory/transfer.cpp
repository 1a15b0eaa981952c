#include "model/wave/memory/transfer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "model/wave/memory/tracking.hpp"
#include "model/wave/state/context.hpp"

namespace wavecheck::wave {
namespace {

// Data passes through the context's `packed`, where lanes follow one another as they would in
// memory. Each lane is one access of the host, so that another thread never sees half of it.

// Later waves will most likely go on from here, but too slowly for the host to notice.
template <u32 Bytes>
WAVECHECK_INLINE void prefetch_after_run(const std::byte* run) {
  constexpr u32 kAhead = 1024;
  for (u32 line = 0; line < kMaxLanes * Bytes; line += 64) __builtin_prefetch(run + kAhead + line);
}

// Scattered lanes tend to be a few rows of a tile, and the next tile to continue those rows.
WAVECHECK_INLINE void prefetch_after_rows(const Located& located) {
  const LaneGroup& group = located.storage[0];
  if (group.space != Space::global) return;
  for (std::size_t lane = 15; lane < kMaxLanes; lane += 16)
    __builtin_prefetch(group.data + located.offsets[lane] + 128);
}

template <u32 Bytes>
WAVECHECK_INLINE void copy_wave(std::byte* to, const std::byte* from, u32 lane_count) {
  constexpr std::size_t kBlockBytes = kLaneBlock * Bytes;
  std::memcpy(to, from, kBlockBytes);
  if (lane_count > kLaneBlock) std::memcpy(to + kBlockBytes, from + kBlockBytes, kBlockBytes);
}

template <u32 Bytes>
WAVECHECK_INLINE void gather(const Located& located, LaneMask active, u32 lane_count,
                             std::byte* packed) {
  const LaneGroup& first = located.storage[0];
  if (const std::byte* run = located.run) {
    prefetch_after_run<Bytes>(run);
    copy_wave<Bytes>(packed, run, lane_count);
  } else if (located.whole && std::popcount(active) > 16) {
    const std::byte* data = first.data;
    prefetch_after_rows(located);
    for (std::size_t lane = 0; lane < lane_count; lane += 8)
      for (std::size_t i = lane; i < lane + 8; ++i)
        std::memcpy(packed + i * Bytes, data + located.offsets[i], Bytes);
  } else {
    if (!located.whole) std::memset(packed, 0, kMaxLanes * Bytes);
    for (const LaneGroup& group : located.groups())
      for_each_lane(group.lanes, [&](u32 lane) WAVECHECK_INLINE_LAMBDA {
        const std::byte* from = group.data + located.offsets[lane];
        if (group.bytes == Bytes)
          std::memcpy(packed + lane * Bytes, from, Bytes);
        else
          std::memcpy(packed + lane * Bytes, from, group.bytes);
      });
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// Of several lanes that write one address, the highest wins.
template <u32 Bytes>
WAVECHECK_INLINE void scatter(const Wave& wave, const std::byte* packed) {
  const Located& located = wave.context->located;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (located.run != nullptr && located.storage[0].lanes == wave.all_lanes) {
    prefetch_after_run<Bytes>(located.run);
    copy_wave<Bytes>(located.run, packed, wave.lane_count);
    return;
  }
  if (located.whole) prefetch_after_rows(located);
  for (const LaneGroup& group : located.groups()) {
    std::byte* data = group.data;
    if (group.bytes == Bytes)
      for_each_lane(group.lanes, [&](u32 lane) WAVECHECK_INLINE_LAMBDA {
        std::memcpy(data + located.offsets[lane], packed + lane * Bytes, Bytes);
      });
    else
      for_each_lane(group.lanes, [&](u32 lane) {
        std::memcpy(data + located.offsets[lane], packed + lane * Bytes, group.bytes);
      });
  }
}

// A lane moves Count values of type Unit.
template <class Unit, u32 Count>
WAVECHECK_INLINE const Step* load(Wave& wave, const Step* step) {
  constexpr u32 kBytes = sizeof(Unit) * Count;
  const LaneMask active = wave.exec();
  const bool stages = active != wave.all_lanes;
  u32* out = wave.row(stages ? kStagingRows : step->dst);
  auto* packed = reinterpret_cast<std::byte*>(kBytes == 4 ? out : wave.context->packed.data());
  gather<kBytes>(wave.context->located, active, wave.lane_count, packed);
  if constexpr (kBytes != 4)
    for_all_lanes(wave.lane_count, [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      for (std::size_t i = 0; i < Count; ++i) {
        Unit unit;
        std::memcpy(&unit, packed + (lane * Count + i) * sizeof unit, sizeof unit);
        out[i * kMaxLanes + lane] = static_cast<u32>(static_cast<i64>(unit));
      }
    });
  return stages ? wave.merge(wave, step, Count) : step + 1;
}

template <class Unit, u32 Count>
WAVECHECK_INLINE const Step* store(Wave& wave, const Step* step) {
  constexpr u32 kBytes = sizeof(Unit) * Count;
  u32* in = wave.row(step->src[0]);
  auto* packed = reinterpret_cast<std::byte*>(kBytes == 4 ? in : wave.context->packed.data());
  if constexpr (kBytes != 4)
    for_all_lanes(wave.lane_count, [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      for (std::size_t i = 0; i < Count; ++i) {
        const auto unit = static_cast<Unit>(in[i * kMaxLanes + lane]);
        std::memcpy(packed + (lane * Count + i) * sizeof unit, &unit, sizeof unit);
      }
    });
  scatter<kBytes>(wave, packed);
  return step + 1;
}

template <u32 Bytes>
const Step* load_scalars(Wave& wave, const Step* step) {
  const Located& located = wave.context->located;
  u32* out = &wave.slots[step->dst];
  if (Bytes >= 4 && located.whole) {
    std::memcpy(out, located.storage[0].data, Bytes);
    return step + 1;
  }
  std::fill_n(out, (Bytes + 3) / 4, 0);
  for (const LaneGroup& group : located.groups())
    std::memcpy(out, group.data + located.offsets[0], group.bytes);
  return step + 1;
}

// A wave is taken to wait when it finds the same value in the same place as the last time.
const Step* poll(Wave& wave, const Step* step) {
  // The host may move a load before an earlier store; the waits of a fence forbid that.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  const Located& located = wave.context->located;
  if (located.group_count == 0) return step + 1;
  const LaneGroup& group = located.storage[0];
  const std::byte* place = group.data + located.offsets[first_lane(group.lanes)];
  u32 value = 0;
  std::memcpy(&value, place, std::min(group.bytes, 4U));
  const u64 seen = reinterpret_cast<std::uintptr_t>(place) ^ std::rotr(u64{value}, 20);
  if (std::exchange(wave.last_polls[step->operation->address / 8 % wave.last_polls.size()], seen) ==
      seen) {
    constexpr i32 kCost = 64;
    wave.polled = true;
    wave.budget -= kCost;
  }
  return step + 1;
}

}  // namespace

void emit_load(Lowering& lowering, Row dst, Element element) {
  constexpr std::array kNarrow{kPerLevel<load<u8, 1>>, kPerLevel<load<i8, 1>>,
                               kPerLevel<load<u16, 1>>, kPerLevel<load<i16, 1>>};
  constexpr std::array kWide{kPerLevel<load<u32, 1>>, kPerLevel<load<u32, 2>>,
                             kPerLevel<load<u32, 3>>, kPerLevel<load<u32, 4>>};
  const u32 signs = element.sign_extends ? 1 : 0;
  const auto& run =
      element.bytes < 4 ? kNarrow[2 * (element.bytes - 1) + signs] : kWide[element.dwords() - 1];
  // After the data, so that a flag which another thread has just set is not seen as undefined.
  lowering.emit({.run = run[lowering.level()], .dst = dst});
  track_load(lowering, dst, element);
}

void emit_store(Lowering& lowering, Row source, Element element) {
  constexpr std::array kNarrow{kPerLevel<store<u8, 1>>, kPerLevel<store<u16, 1>>};
  constexpr std::array kWide{kPerLevel<store<u32, 1>>, kPerLevel<store<u32, 2>>,
                             kPerLevel<store<u32, 3>>, kPerLevel<store<u32, 4>>};
  const auto& run = element.bytes < 4 ? kNarrow[element.bytes - 1] : kWide[element.dwords() - 1];
  track_store(lowering, source, element);
  lowering.emit({.run = run[lowering.level()], .src = {source}});
}

void emit_scalar_load(Lowering& lowering, Slot dst, u32 bytes) {
  constexpr std::array kLoads{load_scalars<1>,  load_scalars<2>,  load_scalars<4>, load_scalars<8>,
                              load_scalars<16>, load_scalars<32>, load_scalars<64>};
  lowering.emit({.run = bytes == 12 ? load_scalars<12>
                                    : kLoads.at(static_cast<std::size_t>(std::countr_zero(bytes))),
                 .dst = dst});
  track_scalar_load(lowering, dst, bytes);
}

void emit_poll(Lowering& lowering) { lowering.emit({.run = poll}); }

}  // namespace wavecheck::wave
