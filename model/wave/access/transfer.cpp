#include "model/wave/access/transfer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "model/wave/access/resolve.hpp"
#include "model/wave/access/tracking.hpp"
#include "model/wave/state/wave_vectors.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

// Each lane is one access of the host, so that another thread never sees half of it. Where the
// compiler might split it, data passes through the context's `packed`, in which lanes follow one
// another as they would in memory.

// How the lanes of one vector lie in memory.
enum class Pattern { consecutive, same, scattered };

template <class V, u32 Bytes>
WAVECHECK_INLINE Pattern pattern_of(const u32* offsets) {
  const auto distances = V::load(offsets) - offsets[0];
  if (!V::any(distances ^ V::numbers() * Bytes)) return Pattern::consecutive;
  return V::any(distances) ? Pattern::scattered : Pattern::same;
}

template <u32 Bytes>
WAVECHECK_INLINE void gather(const Located& located, std::byte* packed) {
  std::memset(packed, 0, kMaxLanes * Bytes);
  for (const LaneGroup& group : located.groups())
    for_each_lane(group.lanes, [&](u32 lane) WAVECHECK_INLINE_LAMBDA {
      const std::byte* from = group.data + located.offsets[lane];
      if (group.bytes == Bytes)
        std::memcpy(packed + lane * Bytes, from, Bytes);
      else
        std::memcpy(packed + lane * Bytes, from, group.bytes);
    });
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// Of several lanes that write one address, the highest wins.
template <u32 Bytes>
[[gnu::noinline]] void scatter_each(const Located& located, const std::byte* packed) {
  for (const LaneGroup& group : located.groups())
    for_each_lane(group.lanes, [&](u32 lane) {
      if (group.bytes == Bytes)
        std::memcpy(group.data + located.offsets[lane], packed + lane * Bytes, Bytes);
      else
        std::memcpy(group.data + located.offsets[lane], packed + lane * Bytes, group.bytes);
    });
}

template <class V, u32 Bytes>
WAVECHECK_INLINE void scatter(const Located& located, const std::byte* packed) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (!located.whole) return scatter_each<Bytes>(located, packed);
  const LaneMask lanes = located.storage[0].lanes;
  if (located.run != nullptr && lanes == V::kAll) {
    std::memcpy(located.run, packed, V::kLanes * Bytes);
    return;
  }
  std::byte* const data = located.storage[0].data;
  const u32* offsets = located.offsets.data();
  const auto move = [&](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
    std::memcpy(data + offsets[lane], packed + lane * Bytes, Bytes);
  };
  for (std::size_t first = 0; first < V::kLanes && lanes >> first != 0; first += V::kWidth) {
    if (V::part(~lanes, first) != 0)
      for_each_lane(LaneMask{V::part(lanes, first)} << first, move);
    else if (pattern_of<V, Bytes>(offsets + first) == Pattern::consecutive)
      std::memcpy(data + offsets[first], packed + first * Bytes, V::kWidth * Bytes);
    else
      for (std::size_t i = 0; i < V::kWidth; ++i) move(first + i);
  }
}

// A lane moves Count values of type Unit.
template <class Unit, u32 Count>
struct Load {
  static constexpr u32 kBytes = sizeof(Unit) * Count;

  WAVECHECK_INLINE static u32 unit_at(const std::byte* place) {
    Unit unit;
    std::memcpy(&unit, place, sizeof unit);
    return static_cast<u32>(static_cast<i64>(unit));
  }

  [[gnu::noinline]] static const Step* each(Wave& wave, const Step* step) {
    auto* packed = reinterpret_cast<std::byte*>(wave.worker->packed.data());
    gather<kBytes>(wave.worker->located, packed);
    u32* staged = wave.row(kStagingRows);
    for_all_lanes(wave.lane_count, [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      for (std::size_t i = 0; i < Count; ++i)
        staged[i * kMaxLanes + lane] = unit_at(packed + (lane * Count + i) * sizeof(Unit));
    });
    return wave.merge(wave, step, Count);
  }

  template <class V>
  using Values = std::array<typename V::Vector, Count>;

  template <class V>
  WAVECHECK_INLINE static Values<V> consecutive(const std::byte* from) {
    if constexpr (sizeof(Unit) < 4) {
      return {V::make([=](u32 i) WAVECHECK_INLINE_LAMBDA { return unit_at(from + i * kBytes); })};
    } else {
      Values<V> in_order;
      for (u32 i = 0; i < Count; ++i) in_order[i] = V::load(from + i * V::kWidth * 4);
      return V::deinterleaved(in_order);
    }
  }

  template <class V>
  WAVECHECK_INLINE static Values<V> elsewhere(const std::byte* data, const u32* offsets,
                                              std::byte* packed) {
    const Pattern pattern = pattern_of<V, kBytes>(offsets);
    if (pattern == Pattern::consecutive) return consecutive<V>(data + offsets[0]);
    if (pattern == Pattern::same) {
      if constexpr (Count > 1) {
        std::memcpy(packed, data + offsets[0], kBytes);
        std::atomic_signal_fence(std::memory_order_seq_cst);
      }
      const std::byte* from = Count > 1 ? packed : data + offsets[0];
      Values<V> values;
      for (u32 i = 0; i < Count; ++i)
        values[i] = typename V::Vector{} + unit_at(from + i * sizeof(Unit));
      return values;
    }
    if constexpr (Count == 1) {
      // Scalar loads of the offsets are cheaper than taking them out of a vector register.
      std::atomic_signal_fence(std::memory_order_seq_cst);
      return {V::make([=](u32 i) WAVECHECK_INLINE_LAMBDA { return unit_at(data + offsets[i]); })};
    } else {
      for (u32 i = 0; i < V::kWidth; ++i)
        std::memcpy(packed + i * kBytes, data + offsets[i], kBytes);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      return consecutive<V>(packed);
    }
  }

  template <class V>
  WAVECHECK_INLINE static const Step* run(Wave& wave, const Step* step) {
    WorkerState& worker = *wave.worker;
    const Located& located = worker.located;
    if (!located.whole) return each(wave, step);
    const LaneMask active = V::exec(wave);
    u32* const dst = wave.row(step->dst);
    const std::byte* const run = located.run;
    if (run != nullptr && active == V::kAll) {
      V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
        const Values<V> values = consecutive<V>(run + first * kBytes);
        for (u32 i = 0; i < Count; ++i) V::store(dst + i * kMaxLanes + first, values[i]);
      });
      return step + 1;
    }
    auto* packed = reinterpret_cast<std::byte*>(worker.packed.data());
    const std::byte* const data = located.storage[0].data;
    for (std::size_t first = 0; first < V::kLanes && active >> first != 0; first += V::kWidth) {
      const Values<V> values = run != nullptr ? consecutive<V>(run + first * kBytes)
                                              : elsewhere<V>(data, &located.offsets[first], packed);
      if (active == V::kAll)
        for (u32 i = 0; i < Count; ++i) V::store(dst + i * kMaxLanes + first, values[i]);
      else
        for (u32 i = 0; i < Count; ++i) V::blend(dst + i * kMaxLanes, first, values[i], active);
    }
    return step + 1;
  }
};

template <class Unit, u32 Count>
struct Store {
  template <class V>
  WAVECHECK_INLINE static const Step* run(Wave& wave, const Step* step) {
    constexpr u32 kBytes = sizeof(Unit) * Count;
    u32* in = wave.row(step->src[0]);
    auto* packed = reinterpret_cast<std::byte*>(kBytes == 4 ? in : wave.worker->packed.data());
    if constexpr (kBytes != 4)
      for_all_lanes(V::kLanes, [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
        for (std::size_t i = 0; i < Count; ++i) {
          const auto unit = static_cast<Unit>(in[i * kMaxLanes + lane]);
          std::memcpy(packed + (lane * Count + i) * sizeof unit, &unit, sizeof unit);
        }
      });
    scatter<V, kBytes>(wave.worker->located, packed);
    return step + 1;
  }
};

template <u32 Bytes>
const Step* load_scalars(Wave& wave, const Step* step) {
  const Located& located = wave.worker->located;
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

}  // namespace

void emit_load(Lowering& lowering, Row dst, Element element) {
  static constexpr std::array kNarrow{kPerShape<Load<u8, 1>>, kPerShape<Load<i8, 1>>,
                                      kPerShape<Load<u16, 1>>, kPerShape<Load<i16, 1>>};
  static constexpr std::array kWide{kPerShape<Load<u32, 1>>, kPerShape<Load<u32, 2>>,
                                    kPerShape<Load<u32, 3>>, kPerShape<Load<u32, 4>>};
  const u32 signs = element.sign_extends ? 1 : 0;
  const auto& run =
      element.bytes < 4 ? kNarrow[2 * (element.bytes - 1) + signs] : kWide[element.dwords() - 1];
  // After the data, so that a flag which another thread has just set is not seen as undefined.
  lowering.emit({.run = for_shape(lowering, run), .dst = dst});
  track_load(lowering, dst, element);
}

void emit_store(Lowering& lowering, Row source, Element element) {
  static constexpr std::array kNarrow{kPerShape<Store<u8, 1>>, kPerShape<Store<u16, 1>>};
  static constexpr std::array kWide{kPerShape<Store<u32, 1>>, kPerShape<Store<u32, 2>>,
                                    kPerShape<Store<u32, 3>>, kPerShape<Store<u32, 4>>};
  const auto& run = element.bytes < 4 ? kNarrow[element.bytes - 1] : kWide[element.dwords() - 1];
  emit_store_report(lowering, source);
  track_store(lowering, source, element);
  lowering.emit({.run = for_shape(lowering, run), .src = {source}});
}

void emit_scalar_load(Lowering& lowering, Slot dst, u32 bytes) {
  static constexpr std::array kLoads{kChained<load_scalars<1>>,  kChained<load_scalars<2>>,
                                     kChained<load_scalars<4>>,  kChained<load_scalars<8>>,
                                     kChained<load_scalars<16>>, kChained<load_scalars<32>>,
                                     kChained<load_scalars<64>>};
  lowering.emit({.run = bytes == 12 ? kChained<load_scalars<12>>
                                    : kLoads.at(static_cast<std::size_t>(std::countr_zero(bytes))),
                 .dst = dst});
  track_scalar_load(lowering, dst, bytes);
}

}  // namespace wavecheck::wave
