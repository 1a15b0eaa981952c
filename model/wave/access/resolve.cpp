#include "model/wave/access/resolve.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "model/wave/access/declare.hpp"
#include "model/wave/access/poll.hpp"
#include "model/wave/access/tracking.hpp"
#include "model/wave/state/access_on_host.hpp"
#include "model/wave/state/wave_vectors.hpp"

namespace wavecheck::wave {
namespace {

constexpr u64 kGiB = u64{1} << 30;
constexpr u64 kLargestWhole = 2 * kGiB - 1;  // of the allocations that are one window

// Up to 4 GiB of one allocation, or a whole segment, so that offsets into it have 32 bits.
struct Window {
  Space space = Space::global;
  u32 size = 0;
  u64 address = 0;
  std::byte* data = nullptr;
  const memory::Allocation* allocation = nullptr;
  u32 lane_stride = 0;

  [[nodiscard]] LaneGroup group(LaneMask lanes, u32 bytes) const {
    return {space, bytes, lanes, data, allocation, allocation != nullptr ? address : 0};
  }
};

constexpr bool is_narrow(Form form) { return form == Form::lds || form == Form::scratch; }

WAVECHECK_INLINE Window segment_window(const Segment& segment, Space space, u64 address) {
  return {space, segment.bytes, address, segment.data, nullptr, segment.lane_stride};
}

WAVECHECK_INLINE bool may_access(const memory::Allocation* allocation, u64 address,
                                 AccessKind kind) {
  return allocation != nullptr && address - allocation->address < allocation->size &&
         (kind == AccessKind::read || allocation->writable) && !allocation->is_freed();
}

WAVECHECK_INLINE Window window_in(const memory::Allocation* allocation, u64 address,
                                  AccessKind kind) {
  if (!may_access(allocation, address, kind)) return {};
  if (allocation->size <= kLargestWhole) [[likely]]
    return {Space::global, static_cast<u32>(allocation->size), allocation->address,
            allocation->data, allocation};
  const u64 start = (std::max((address - allocation->address) / kGiB, u64{1}) - 1) * kGiB;
  return {Space::global, static_cast<u32>(std::min<u64>(allocation->size - start, ~0U)),
          allocation->address + start, allocation->data + start, allocation};
}

// The window is empty if the address is in nothing that may be accessed so. Of global memory, it
// looks only at what `allocation` gives.
template <class Find>
WAVECHECK_INLINE Window window_at(Wave& wave, Form form, u64 address, AccessKind kind,
                                  Find allocation) {
  const u64 aperture = form == Form::flat ? address >> 32 : 0;
  if (form == Form::lds || aperture == kLdsAperture)
    return segment_window(wave.lds, Space::lds, aperture << 32);
  if (form == Form::scratch || aperture == kScratchAperture)
    return segment_window(wave.scratch, Space::scratch, aperture << 32);
  return window_in(allocation(), address, kind);
}

// Makes the step's usual allocation that of the first of `lanes`. Says whether that changed it.
bool change_allocation(Wave& wave, const Step* step, LaneAddresses addresses, LaneMask lanes) {
  if (lanes == 0) return false;
  const memory::Allocation* allocation =
      wave.worker->allocation_at(addresses.of(first_lane(lanes)));
  return allocation != nullptr &&
         std::exchange(wave.worker->usual_allocation(step), allocation) != allocation;
}

void join_group(Located& located, const Window& window, u32 lane, u32 bytes) {
  for (u32 i = 0; i < located.group_count; ++i) {
    LaneGroup& group = located.storage[i];
    if (group.data != window.data || group.bytes != bytes) continue;
    group.lanes |= lane_bit(lane);
    return;
  }
  located.storage[located.group_count++] = window.group(lane_bit(lane), bytes);
}

// Fails, with nothing located, unless all of `lanes` fall into one segment, or into the step's
// usual allocation.
template <Form Kind, class V>
WAVECHECK_INLINE bool resolve_together(Wave& wave, const Step* step, LaneAddresses addresses,
                                       LaneMask lanes, AccessShape shape) {
  using Vector = typename V::Vector;
  WorkerState& worker = *wave.worker;
  Located& located = worker.located;
  if (lanes == 0) return false;
  const u32 leader = first_lane(lanes);
  const Window window = window_at(wave, Kind, addresses.of(leader), shape.kind,
                                  [&] { return worker.usual_allocation(step); });
  if (window.data == nullptr || window.size < shape.bytes) return false;

  // 64-bit sums in two words, which keeps sixteen lanes to a vector rather than eight.
  const u64 shift = addresses.base - window.address;
  const auto shift_low = static_cast<u32>(shift);
  const Vector uncarried = Vector{} - static_cast<u32>(shift >> 32);  // the high word that fits
  const Vector carried = uncarried - 1;
  const u32 last = window.size - shape.bytes;
  const u32 stride = Kind == Form::global || Kind == Form::lds ? 0 : window.lane_stride;
  const u32 first = addresses.low[leader] + shift_low - leader * shape.bytes;
  Vector highs{}, furthest{}, scattered{};
  const auto place = [&](auto active_in) WAVECHECK_INLINE_LAMBDA {
    Vector in_run = V::numbers() * shape.bytes + first;
    V::for_each([&](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      const Vector on = active_in(lane);
      const Vector low = V::load(addresses.low + lane) + shift_low;
      if constexpr (!is_narrow(Kind))
        highs |= (V::load(addresses.high + lane) ^ (low < shift_low ? carried : uncarried)) & on;
      const Vector offsets = low & on;
      furthest = furthest < offsets ? offsets : furthest;
      scattered |= (low ^ in_run) & on;
      in_run += V::kWidth * shape.bytes;
      V::store(&located.offsets[lane], offsets + (V::numbers() + static_cast<u32>(lane)) * stride);
    });
  };
  if (lanes == V::kAll)
    place([](std::size_t) WAVECHECK_INLINE_LAMBDA { return ~Vector{}; });
  else
    place([&](std::size_t lane) WAVECHECK_INLINE_LAMBDA { return V::spread(lanes, lane); });
  if (V::top_bits(Vector((furthest > last) | (highs != 0))) != 0) return false;

  located.set_whole(window.group(lanes, shape.bytes));
  located.whole = lanes == V::exec(wave);
  if (located.whole && stride == 0 && u64{first} + (V::kLanes - 1) * shape.bytes <= last &&
      !V::any(scattered)) [[likely]]
    located.run = window.data + first;
  if (window.space == Space::global)
    worker.prefetcher.see<V::kLanes>(window.data, located.offsets.data(), leader, shape.bytes);
  return true;
}

template <Form Kind>
WAVECHECK_INLINE LaneAddresses addresses_of(Wave& wave, const Step* step) {
  const u64 scalar = is_narrow(Kind) ? wave.slots[step->src[0]] : wave.scalar<u64>(step->src[0]);
  return {scalar + step->constant[0], wave.row(step->src[1]), wave.row(step->src[2])};
}

template <Form Kind>
struct Locate {
  // Has the step try again, or goes lane by lane.
  [[gnu::noinline]] static const Step* otherwise(Wave& wave, const Step* step) {
    const LaneAddresses addresses = addresses_of<Kind>(wave, step);
    if (!is_narrow(Kind) && change_allocation(wave, step, addresses, wave.exec())) return step;
    forget_located(wave.worker->located);
    resolve_each(wave, step, Kind, addresses, wave.exec(),
                 std::bit_cast<AccessShape>(step->constant[1]));
    return step + 1;
  }

  template <class V>
  WAVECHECK_INLINE static const Step* run(Wave& wave, const Step* step) {
    return resolve_together<Kind, V>(wave, step, addresses_of<Kind>(wave, step), V::exec(wave),
                                     std::bit_cast<AccessShape>(step->constant[1]))
               ? step + 1
               : otherwise(wave, step);
  }
};

// Goes before the Locate of a global access, and skips it if all lanes follow one another in its
// usual allocation.
struct LocateRun {
  template <class V>
  WAVECHECK_INLINE static const Step* run(Wave& wave, const Step* step) {
    const Step* const general = step + 1;
    const LaneAddresses addresses = addresses_of<Form::global>(wave, step);
    const auto [kind, bytes] = std::bit_cast<AccessShape>(step->constant[1]);
    const u32 low = addresses.low[0], high = addresses.high[0], run_bytes = V::kLanes * bytes;
    if (V::exec(wave) != V::kAll || addresses.low[V::kLanes - 1] != u64{low} + run_bytes - bytes)
      return general;
    WorkerState& worker = *wave.worker;
    const memory::Allocation* allocation = worker.usual_allocation(general);
    if (!may_access(allocation, addresses.of(0), kind) || allocation->size > kLargestWhole)
      return general;
    const auto first = static_cast<u32>(addresses.of(0) - allocation->address);
    if (first + run_bytes > allocation->size) return general;

    Located& located = worker.located;
    auto distances = V::numbers() * bytes;
    typename V::Vector astray{};
    V::for_each([&, stride = V::kWidth * bytes](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      astray |= (V::load(addresses.low + lane) ^ (distances + low)) |
                (V::load(addresses.high + lane) ^ high);
      V::store(&located.offsets[lane], distances + first);
      distances += stride;
    });
    if (V::any(astray)) return general;

    located.set_whole(
        {Space::global, bytes, V::kAll, allocation->data, allocation, allocation->address});
    located.run = allocation->data + first;
    worker.prefetcher.see_run(located.run, run_bytes);
    return general + 1;
  }
};

template <Form Kind, CpuLevel Level, u32 Lanes>
WAVECHECK_INLINE void resolve(Wave& wave, const Step* step, LaneAddresses addresses, LaneMask lanes,
                              AccessShape shape) {
  if constexpr (!is_narrow(Kind)) change_allocation(wave, step, addresses, lanes);
  if (resolve_together<Kind, WaveVectors<Level, Lanes>>(wave, step, addresses, lanes, shape))
    return;
  forget_located(wave.worker->located);
  resolve_each(wave, step, Kind, addresses, lanes, shape);
}

template <Form Kind, u32 Lanes>
constexpr PerLevel<Resolve> kResolvers{
    {AtLevels<resolve<Kind, CpuLevel::baseline, Lanes>>::baseline,
     AtLevels<resolve<Kind, CpuLevel::avx2, Lanes>>::avx2,
     AtLevels<resolve<Kind, CpuLevel::avx512, Lanes>>::avx512}};

template <Form Kind>
constexpr PerShape<Resolve> kResolver{{kResolvers<Kind, kLaneBlock>, kResolvers<Kind, kMaxLanes>}};

// Whether the lane stores the bytes that are there already.
bool repeats_memory(const std::byte* place, const u32* stored, u32 bytes) {
  if (bytes < 4) return std::memcmp(place, stored, bytes) == 0;
  for (u32 i = 0; i < bytes / 4; ++i)
    if (std::memcmp(place + 4 * i, stored + i * kMaxLanes, 4) != 0) return false;
  return true;
}

bool changes_nothing(Wave& wave, const Step* step, const LaneGroup& group, const u32* stored) {
  const Located& located = wave.worker->located;
  const u32* offsets = located.offsets.data();
  const u32 first = first_lane(group.lanes);
  if (!repeats_memory(group.data + offsets[first], stored + first, group.bytes)) return false;
  const bool is_run = located.run != nullptr && group.lanes == wave.all_lanes;
  const u32 run_bytes = wave.lane_count * group.bytes;
  bool same = true;
  if (is_run && group.bytes == 4)
    same = std::memcmp(located.run, stored, run_bytes) == 0;
  else
    for_each_lane(group.lanes, [&](u32 lane) {
      same = same && repeats_memory(group.data + offsets[lane], stored + lane, group.bytes);
    });
  if (!same || wave.shadow == nullptr) return same;

  const ShadowView view(wave, step, group);
  const auto is_defined = [&](u32 offset, u32 bytes) {
    const u64 end = view.start() + offset + bytes;
    return view.shadow() == nullptr || end <= view.shadow()->defined_below() ||
           view.shadow()->find_undefined(end - bytes, end) == end;
  };
  if (is_run) return is_defined(offsets[0], run_bytes);
  for_each_lane(group.lanes,
                [&](u32 lane) { same = same && is_defined(offsets[lane], group.bytes); });
  return same;
}

// A store's step has its data as the first source.
const Step* report_located(Wave& wave, const Step* step) {
  const Located& located = wave.worker->located;
  const auto kind = static_cast<AccessKind>(step->constant[0]);
  const u32* stored = kind == AccessKind::write ? wave.row(step->src[0]) : nullptr;
  for (const LaneGroup& group : located.groups()) {
    if (group.allocation != nullptr && !step->operation->may_be_watched_in(*group.allocation))
      continue;
    const bool in_scratch = group.space == Space::scratch;
    std::span<const u32, kMaxLanes> offsets = located.offsets;
    std::array<u32, kMaxLanes> own_offsets;
    if (in_scratch) {
      for (u32 lane = 0; lane < kMaxLanes; ++lane)
        own_offsets[lane] = offsets[lane] - lane * wave.scratch.lane_stride;
      offsets = own_offsets;
    }
    Access access{group.space,
                  kind,
                  group.bytes,
                  group.lanes,
                  group.allocation,
                  group.address,
                  offsets,
                  located.run != nullptr,
                  in_scratch ? nullptr : group.data,
                  stored};
    if (group.space == Space::global) {
      if (group.allocation->is_on_host()) [[unlikely]]
        report_access_on_host(wave, step, access);
      access.changes_nothing = stored != nullptr && changes_nothing(wave, step, group, stored);
    }
    report_access(wave, step, access);
  }
  return step + 1;
}

// The steps between locating an access and moving its data.
void after_locating(Lowering& lowering, AccessKind kind) {
  if (lowering.needs().accesses && kind != AccessKind::write)
    lowering.emit({.run = kChained<report_located>, .constant = {static_cast<u64>(kind)}});
  watch_if_polling(lowering);
}

}  // namespace

void resolve_each(Wave& wave, const Step* step, Form form, LaneAddresses addresses, LaneMask lanes,
                  AccessShape shape) {
  Located& located = wave.worker->located;
  constexpr std::size_t kStraddling = 3;
  std::array<StrayAccess, kStraddling + 1> strays{};  // one for each space, then that
  std::array<u32, kMaxLanes> stray_offsets;
  for_each_lane(lanes, [&](u32 lane) {
    const u64 address = is_narrow(form) ? static_cast<u32>(addresses.of(lane)) : addresses.of(lane);
    const Window window = window_at(wave, form, address, shape.kind,
                                    [&] { return wave.worker->allocation_at(address); });
    const u64 offset = address - window.address;
    const auto inside = static_cast<u32>(
        offset < window.size ? std::min<u64>(window.size - offset, shape.bytes) : 0);
    const bool straddles =
        inside != 0 && shape.bytes == 4 && address % 4 == 0 && shape.kind != AccessKind::write;
    if (inside == shape.bytes || straddles) {
      located.offsets[lane] = static_cast<u32>(offset) + lane * window.lane_stride;
      join_group(located, window, lane, inside);
      if (inside == shape.bytes || shape.kind == AccessKind::atomic) return;
    }
    StrayAccess& stray = strays[straddles ? kStraddling : static_cast<std::size_t>(window.space)];
    const bool global = window.space == Space::global;
    if (stray.lanes == 0)
      stray = {window.space,
               shape.kind,
               shape.bytes,
               0,
               global ? address : offset,
               global ? 0 : window.size};
    stray.lanes |= lane_bit(lane);
    stray_offsets[lane] = static_cast<u32>(offset);
  });
  if (form == Form::lds) strays[static_cast<std::size_t>(Space::lds)].lds_offsets = stray_offsets;
  for (const StrayAccess& stray : std::span(strays).first(kStraddling))
    if (stray.lanes != 0) report_stray(wave, step, stray);
  if (strays[kStraddling].lanes != 0) put_off_straddling_load(wave, step, strays[kStraddling]);
}

void emit_store_report(Lowering& lowering, Row source) {
  if (lowering.needs().accesses)
    lowering.emit({.run = kChained<report_located>,
                   .src = {source},
                   .constant = {static_cast<u64>(AccessKind::write)}});
}

Resolve* resolver_for(Form form, const Lowering& lowering) {
  return for_shape(lowering,
                   form == Form::scratch ? kResolver<Form::scratch> : kResolver<Form::global>);
}

void emit_locate(Lowering& lowering, const Addresses& addresses, AccessShape shape) {
  static constexpr std::array kByForm{kPerShape<Locate<Form::global>>,
                                      kPerShape<Locate<Form::flat>>, kPerShape<Locate<Form::lds>>,
                                      kPerShape<Locate<Form::scratch>>};
  const auto emit = [&](const PerShape<Step::Run>& run) {
    lowering.emit({.run = for_shape(lowering, run),
                   .src = {addresses.scalar, addresses.low, addresses.high},
                   .constant = {static_cast<u64>(addresses.offset), std::bit_cast<u64>(shape)}});
  };
  static constexpr std::array kAddressing{Addressing::global, Addressing::flat, Addressing::lds,
                                          Addressing::scratch};
  declare_access(lowering, kAddressing[static_cast<std::size_t>(addresses.form)], shape.kind,
                 addresses.offset);
  track_address(lowering, std::array{addresses.low, addresses.high},
                std::array{std::pair{addresses.scalar, is_narrow(addresses.form) ? 1U : 2U}});
  if (addresses.form == Form::global) emit(kPerShape<LocateRun>);
  emit(kByForm[static_cast<std::size_t>(addresses.form)]);
  after_locating(lowering, shape.kind);
}

void emit_locating_step(Lowering& lowering, const Step& step, const AddressParts& parts,
                        AccessKind kind) {
  declare_access(lowering, parts.addressing, kind, parts.offset);
  track_address(lowering, parts.rows, parts.scalars);
  lowering.emit(step);
  after_locating(lowering, kind);
}

}  // namespace wavecheck::wave
