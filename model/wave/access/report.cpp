// Tells observers of the access that has been located.
#include <array>
#include <bit>

#include "model/memory/memory_shadow.hpp"
#include "model/wave/access/resolve.hpp"
#include "model/wave/access/short_paths/lane_data.hpp"
#include "model/wave/state/access_on_host.hpp"

namespace wavecheck::wave {
namespace {

// Whether all lanes of a whole access store the bytes that are there already.
using Repeats = bool(const Located&, const u32* stored);

template <class V, class Unit, u32 Count>
WAVECHECK_INLINE bool wave_repeats(const Located& located, const u32* stored) {
  using Data = LaneData<V, Unit, Count>;
  const LaneGroup& group = located.storage[0];
  typename V::Vector differences{};
  for_each_vector<V>(group.lanes, [&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
    const auto held = located.run != nullptr
                          ? Data::load_consecutive(located.run + first * Data::kBytes)
                          : Data::load(group.data, &located.offsets[first]);
    typename V::Vector different{};
    for (u32 i = 0; i < Count; ++i) different |= held[i] ^ V::load(stored + i * kMaxLanes + first);
    differences |= different & V::spread(group.lanes, first);
  });
  return !V::any(differences << (32 - 8 * sizeof(Unit)));
}

// The mask of lanes bounds that loop, so one function serves both sizes of wave. Stores that repeat
// memory are too rare to be compiled for AVX-512.
template <class Unit, u32 Count>
constexpr std::array<Repeats*, 2> kRepeats{
    AtLevels<wave_repeats<WaveVectors<CpuLevel::baseline, kMaxLanes>, Unit, Count>>::baseline,
    AtLevels<wave_repeats<WaveVectors<CpuLevel::avx2, kMaxLanes>, Unit, Count>>::avx2};

Repeats* repeats_for(u32 bytes, CpuLevel level) {
  static constexpr std::array kBySize{kRepeats<u8, 1>,  kRepeats<u16, 1>, kRepeats<u32, 1>,
                                      kRepeats<u32, 2>, kRepeats<u32, 3>, kRepeats<u32, 4>};
  return kBySize.at(bytes < 4 ? bytes - 1 : bytes / 4 + 1)[level == CpuLevel::baseline ? 0 : 1];
}

bool lane_repeats(const std::byte* place, const u32* stored, u32 bytes) {
  if (bytes == 1) return value_at<u8>(place) == static_cast<u8>(*stored);
  if (bytes == 2) return value_at<u16>(place) == static_cast<u16>(*stored);
  for (u32 i = 0; i < bytes / 4; ++i)
    if (value_at<u32>(place + 4 * i) != stored[i * kMaxLanes]) return false;
  return true;
}

[[gnu::noinline]] bool all_repeat_defined(Wave& wave, const Step* step, const LaneGroup& group,
                                          const u32* stored) {
  const Located& located = wave.worker->located;
  const u32* offsets = located.offsets.data();
  bool same = true;
  if (located.whole)
    same = std::bit_cast<Repeats*>(step->constant[0])(located, stored);
  else
    for_each_lane(group.lanes, [&](u32 lane) {
      same = same && lane_repeats(group.data + offsets[lane], stored + lane, group.bytes);
    });
  const memory::MemoryShadow* shadow = group.allocation->shadow;
  if (!same || wave.shadow == nullptr || shadow == nullptr ||
      shadow->defined_below() == shadow->size())
    return same;

  const auto start = static_cast<u64>(group.data - group.allocation->data);
  const auto is_defined = [&](u32 offset, u32 bytes) {
    const u64 end = start + offset + bytes;
    return end <= shadow->defined_below() || shadow->find_undefined(end - bytes, end) == end;
  };
  const u32 first = first_lane(group.lanes);
  const auto count = static_cast<u32>(std::bit_width(group.lanes)) - first;
  if (located.run != nullptr && is_defined(offsets[first], count * group.bytes)) return true;
  for_each_lane(group.lanes,
                [&](u32 lane) { same = same && is_defined(offsets[lane], group.bytes); });
  return same;
}

WAVECHECK_INLINE bool changes_nothing(Wave& wave, const Step* step, const LaneGroup& group,
                                      const u32* stored) {
  const u32 first = first_lane(group.lanes);
  return lane_repeats(group.data + wave.worker->located.offsets[first], stored + first,
                      group.bytes) &&
         all_repeat_defined(wave, step, group, stored);
}

// Observers see each lane's offset within its own scratch.
[[gnu::noinline]] void report_in_scratch(Wave& wave, const Step* step, Access access) {
  std::array<u32, kMaxLanes> own_offsets;
  for (u32 lane = 0; lane < kMaxLanes; ++lane)
    own_offsets[lane] = access.offsets[lane] - lane * wave.scratch.lane_stride;
  access.offsets = own_offsets;
  access.data = nullptr;
  report_access(wave, step, access);
}

// A store's step has its data as the first source, and its Repeats as the first constant.
template <AccessKind Kind>
WAVECHECK_INLINE Access access_of(Wave& wave, const Step* step, const LaneGroup& group) {
  const Located& located = wave.worker->located;
  const u32* stored = Kind == AccessKind::write ? wave.row(step->src[0]) : nullptr;
  return {group.space,      Kind,          group.bytes,     group.lanes,
          group.allocation, group.address, located.offsets, located.run != nullptr,
          group.data,       stored};
}

template <AccessKind Kind>
WAVECHECK_INLINE void report_group(Wave& wave, const Step* step, const LaneGroup& group) {
  Access access = access_of<Kind>(wave, step, group);
  if (group.space == Space::global) {
    if (!step->operation->may_be_watched_in(*group.allocation)) return;
    if (group.allocation->is_on_host()) [[unlikely]]
      report_access_on_host(wave, step, access);
    if constexpr (Kind == AccessKind::write)
      access.changes_nothing = changes_nothing(wave, step, group, access.stored);
  } else if (group.space == Space::scratch) {
    return report_in_scratch(wave, step, access);
  }
  report_access(wave, step, access);
}

template <AccessKind Kind>
[[gnu::noinline]] void report_groups(Wave& wave, const Step* step) {
  for (const LaneGroup& group : wave.worker->located.groups())
    report_group<Kind>(wave, step, group);
}

// Whether report_group would only pass it on.
WAVECHECK_INLINE bool is_ordinary(const LaneGroup& group) {
  if (group.space != Space::global) return group.space == Space::lds;
  return group.allocation->kind == memory::MemoryKind::device && group.allocation->parts == nullptr;
}

// Nearly always there is one group and one listener, which needs no loop.
template <AccessKind Kind>
WAVECHECK_INLINE const Step* report_located(Wave& wave, const Step* step) {
  const WorkerState& worker = *wave.worker;
  const LaneGroup& group = worker.located.storage[0];
  const auto& listeners = step->operation->access_listeners;
  if (worker.located.group_count != 1 || listeners.size() != 1 || !is_ordinary(group))
      [[unlikely]] {
    report_groups<Kind>(wave, step);
    return step + 1;
  }
  Access access = access_of<Kind>(wave, step, group);
  if (Kind == AccessKind::write && group.space == Space::global)
    access.changes_nothing = changes_nothing(wave, step, group, access.stored);
  const auto [observer, note] = listeners[0];
  worker.followers[observer]->access(site_of(wave, step), *note, access);
  return step + 1;
}

}  // namespace

void report_load(Wave& wave, const Step* step) { report_groups<AccessKind::read>(wave, step); }

void emit_report(Lowering& lowering, AccessKind kind) {
  if (!lowering.needs().accesses) return;
  lowering.emit({.run = kind == AccessKind::read ? kChained<report_located<AccessKind::read>>
                                                 : kChained<report_located<AccessKind::atomic>>});
}

void emit_store_report(Lowering& lowering, Row source, u32 bytes) {
  if (!lowering.needs().accesses) return;
  lowering.emit({.run = kChained<report_located<AccessKind::write>>,
                 .src = {source},
                 .constant = {std::bit_cast<u64>(repeats_for(bytes, lowering.level()))}});
}

}  // namespace wavecheck::wave
