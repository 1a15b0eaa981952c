#include "model/wave/access/transfer.hpp"

#include <algorithm>
#include <cstring>

#include "model/wave/access/resolve.hpp"
#include "model/wave/access/short_paths/lane_data.hpp"
#include "model/wave/access/short_paths/short_path.hpp"
#include "model/wave/access/tracking.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

// The general way: lane by lane, in any number of groups.
template <class Unit, u32 Count>
[[gnu::noinline]] const Step* load_each(Wave& wave, const Step* step) {
  constexpr u32 kBytes = sizeof(Unit) * Count;
  const Located& located = wave.worker->located;
  u32* staged = wave.row(kStagingRows);
  std::fill_n(staged, Count * kMaxLanes, 0);
  for (const LaneGroup& group : located.groups())
    for_each_lane(group.lanes, [&](u32 lane) {
      const std::byte* from = group.data + located.offsets[lane];
      Dwords4 quad{};
      if (group.bytes == kBytes)
        quad = load_lane<kBytes>(from);
      else
        std::memcpy(&quad, from, group.bytes);
      for (u32 i = 0; i < Count; ++i)
        staged[i * kMaxLanes + lane] = static_cast<u32>(i64{static_cast<Unit>(quad[i])});
    });
  return wave.merge(wave, step, Count);
}

// Of several lanes that write one address, the highest wins.
template <u32 Bytes>
[[gnu::noinline]] const Step* store_each(Wave& wave, const Step* step) {
  const Located& located = wave.worker->located;
  const u32* in = wave.row(step->src[0]);
  for (const LaneGroup& group : located.groups())
    for_each_lane(group.lanes, [&](u32 lane) {
      std::byte* to = group.data + located.offsets[lane];
      if (group.bytes == Bytes) return store_lane<Bytes>(to, in + lane);
      // A buffer's range has cut it, at a dword.
      for (u32 i = 0; i < group.bytes / 4; ++i)
        store_lane<4>(to + 4 * i, in + i * kMaxLanes + lane);
    });
  return step + 1;
}

// Takes an access of all lanes that is a run, or that is narrow and a run in each vector. Calls
// `move` with the first lane of each vector, and its place.
template <class V, u32 Bytes, class Move>
WAVECHECK_INLINE bool move_runs(const Located& located, Move move) {
  if (located.storage[0].lanes != V::kAll) return false;
  if (std::byte* const run = located.run) {
    const auto in_run = [&](std::size_t first)
                            WAVECHECK_INLINE_LAMBDA { move(first, run + first * Bytes); };
    if constexpr (Bytes <= 8)
      V::for_each(in_run);
    else
      for_each_vector<V>(in_run);
    return true;
  }
  if constexpr (Bytes <= 4) {
    const u32* const offsets = located.offsets.data();
    if (!located.whole || !are_consecutive_in_each<V, Bytes>(offsets)) return false;
    std::byte* const data = located.storage[0].data;
    reload_offsets();
    V::for_each([&](std::size_t first)
                    WAVECHECK_INLINE_LAMBDA { move(first, data + offsets[first]); });
  }
  return Bytes <= 4;
}

template <class Unit, u32 Count>
struct LoadRuns {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    using Data = LaneData<V, Unit, Count>;
    u32* const dst = wave.row(step->dst);
    return move_runs<V, Data::kBytes>(wave.worker->located,
                                      [=](std::size_t first, const std::byte* from)
                                          WAVECHECK_INLINE_LAMBDA {
                                            const auto values = Data::load_consecutive(from);
                                            for (u32 i = 0; i < Count; ++i)
                                              V::store(dst + i * kMaxLanes + first, values[i]);
                                          });
  }
};

template <class Unit, u32 Count>
struct LoadVectors {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    using Data = LaneData<V, Unit, Count>;
    const Located& located = wave.worker->located;
    const std::byte* const run = located.run;
    const bool is_whole = run != nullptr || located.whole;
    if (!is_whole && located.group_count != 0) return false;
    const LaneMask lanes = is_whole ? located.storage[0].lanes : 0;
    const std::byte* const data = located.storage[0].data;
    u32* const dst = wave.row(step->dst);
    // LoadRuns has taken a run of all lanes.
    if (lanes == V::kAll) {
      for_each_vector<V>([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
        const auto values = Data::load(data, &located.offsets[first]);
        for (u32 i = 0; i < Count; ++i) V::store(dst + i * kMaxLanes + first, values[i]);
      });
      return true;
    }
    // Active lanes that are not located read zeros.
    const LaneMask active = V::exec(wave);
    for_each_vector<V>(active, [&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      typename Data::Values values{};
      if (run != nullptr)
        values = Data::load_consecutive(run + first * Data::kBytes);
      else if (is_whole)
        values = Data::load(data, &located.offsets[first]);
      const auto kept = V::spread(lanes, first);
      for (u32 i = 0; i < Count; ++i)
        V::blend(dst + i * kMaxLanes, first, values[i] & kept, active);
    });
    return true;
  }
};

template <class Unit, u32 Count>
struct StoreRuns {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    using Data = LaneData<V, Unit, Count>;
    return move_runs<V, Data::kBytes>(
        wave.worker->located,
        [in = wave.row(step->src[0])](std::size_t first, std::byte* to)
            WAVECHECK_INLINE_LAMBDA { Data::store_consecutive(to, in + first); });
  }
};

template <class Unit, u32 Count>
struct StoreVectors {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    using Data = LaneData<V, Unit, Count>;
    const Located& located = wave.worker->located;
    std::byte* const run = located.run;
    if (run == nullptr && !located.whole) return located.group_count == 0;
    const LaneMask lanes = located.storage[0].lanes;
    std::byte* const data = located.storage[0].data;
    const u32* const offsets = located.offsets.data();
    const u32* const in = wave.row(step->src[0]);
    if (lanes == V::kAll) {
      for_each_vector<V>([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
        Data::store(data, offsets + first, in + first);
      });
      return true;
    }
    for_each_vector<V>(lanes, [&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      if (V::part(~lanes, first) != 0)
        for_each_lane(
            LaneMask{V::part(lanes, first)} << first, [&](u32 lane) WAVECHECK_INLINE_LAMBDA {
              store_lane<Data::kBytes>(
                  run != nullptr ? run + lane * Data::kBytes : data + offsets[lane], in + lane);
            });
      else if (run != nullptr)
        Data::store_consecutive(run + first * Data::kBytes, in + first);
      else
        Data::store(data, offsets + first, in + first);
    });
    return true;
  }
};

template <class Unit, u32 Count = 1>
constexpr PerShape<Step::Run> kLoad =
    kWithShortPaths<load_each<Unit, Count>, LoadRuns<Unit, Count>, LoadVectors<Unit, Count>>;

template <class Unit, u32 Count = 1>
constexpr PerShape<Step::Run> kStore =
    kWithShortPaths<store_each<sizeof(Unit) * Count>, StoreRuns<Unit, Count>,
                    StoreVectors<Unit, Count>>;

}  // namespace

void emit_load(Lowering& lowering, Row dst, Element element) {
  static constexpr std::array kNarrow{kLoad<u8>, kLoad<i8>, kLoad<u16>, kLoad<i16>};
  static constexpr std::array kWide{kLoad<u32>, kLoad<u32, 2>, kLoad<u32, 3>, kLoad<u32, 4>};
  const u32 signs = element.sign_extends ? 1 : 0;
  const auto& run =
      element.bytes < 4 ? kNarrow[2 * (element.bytes - 1) + signs] : kWide[element.dwords() - 1];
  lowering.emit({.run = for_shape(lowering, run), .dst = dst},
                {.op = element.bytes >= 4 ? Op::load_dwords : Op::other});
  // After the data, so that a flag which another thread has just set is not seen as undefined.
  track_load(lowering, dst, element);
}

void emit_store(Lowering& lowering, Row source, Element element) {
  static constexpr std::array kNarrow{kStore<u8>, kStore<u16>};
  static constexpr std::array kWide{kStore<u32>, kStore<u32, 2>, kStore<u32, 3>, kStore<u32, 4>};
  const auto& run = element.bytes < 4 ? kNarrow[element.bytes - 1] : kWide[element.dwords() - 1];
  emit_store_report(lowering, source, element.bytes);
  track_store(lowering, source, element);
  lowering.emit({.run = for_shape(lowering, run), .src = {source}},
                {.op = element.bytes >= 4 ? Op::store_dwords : Op::other});
}

}  // namespace wavecheck::wave
