#include "model/wave/access/resolve.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "model/wave/access/declare.hpp"
#include "model/wave/access/poll.hpp"
#include "model/wave/access/short_paths/direct.hpp"
#include "model/wave/access/short_paths/locating.hpp"
#include "model/wave/access/short_paths/locating_step.hpp"
#include "model/wave/access/short_paths/short_path.hpp"
#include "model/wave/access/tracking.hpp"
#include "model/wave/interface/polling.hpp"

namespace wavecheck::wave {
namespace {

// Makes the step's usual allocation that of the first of `lanes`. Says whether that changed it.
template <AccessTraits Traits>
bool change_allocation(Wave& wave, const Step* step, LaneAddresses addresses, LaneMask lanes) {
  if (lanes == 0) return false;
  const memory::Allocation* allocation =
      wave.worker->allocation_at(address_of<Traits>(addresses, first_lane(lanes)));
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

// The step of a flat, global, scratch or LDS instruction. Its sources are the scalar and the two
// rows of `Addresses`, and its constants the offset and the shape.
template <AccessTraits Traits>
struct ByAddress {
  static constexpr AccessTraits kTraits = Traits;
  static constexpr u32 kScalarDwords = is_narrow(Traits.form) ? 1 : 2;

  WAVECHECK_INLINE static bool find(Wave& wave, const Step* step, PlainAccess& access) {
    const u64 scalar =
        kScalarDwords == 1 ? wave.slots[step->src[0]] : wave.scalar<u64>(step->src[0]);
    access.addresses = {scalar + step->constant[0], wave.row(step->src[1]), wave.row(step->src[2])};
    access.shape = std::bit_cast<AccessShape>(step->constant[1]);
    return true;
  }

  WAVECHECK_INLINE static LaneMask undefined_lanes(const Wave& wave, const Step* step) {
    return undefined_addresses(wave, step->src[1], step->src[2],
                               wave.shadow->scalar_bits(step->src[0], kScalarDwords));
  }
};

// The same with an IndexedAddress: its base is the scalar, its index the last source and its scale
// `dst`. The two rows stay, since their shadow is that of the address.
struct ByIndex {
  static constexpr AccessTraits kTraits{
      .form = Form::global, .has_high = false, .is_indexed = true};

  WAVECHECK_INLINE static bool find(Wave& wave, const Step* step, PlainAccess& access) {
    access.addresses = {wave.scalar<u64>(step->src[0]) + step->constant[0], wave.row(step->src[3]),
                        nullptr, step->dst};
    access.shape = std::bit_cast<AccessShape>(step->constant[1]);
    return true;
  }

  WAVECHECK_INLINE static LaneMask undefined_lanes(const Wave& wave, const Step* step) {
    return undefined_addresses(wave, step->src[1], step->src[2], 0);
  }
};

// Has the step try again in another allocation, or goes lane by lane.
template <class Mode>
[[gnu::noinline]] const Step* locate_lanes(Wave& wave, const Step* step) {
  constexpr AccessTraits kTraits = Mode::kTraits;
  PlainAccess access{};
  Mode::find(wave, step, access);
  LaneAddresses& addresses = access.addresses;
  if (!is_narrow(kTraits.form) && change_allocation<kTraits>(wave, step, addresses, wave.exec()))
    return step;
  if (wave.shadow != nullptr)
    report_undefined_addresses(wave, step, Mode::undefined_lanes(wave, step));
  [[maybe_unused]] std::array<u32, kMaxLanes> low, high;
  if constexpr (kTraits.is_indexed) {
    for_each_lane(wave.exec(), [&](u32 lane) {
      const u64 address = address_of<kTraits>(addresses, lane);
      low[lane] = static_cast<u32>(address);
      high[lane] = static_cast<u32>(address >> 32);
    });
    addresses = {0, low.data(), high.data()};
  }
  wave.worker->located.clear();
  resolve_each(wave, step, kTraits.form, addresses, wave.exec(), access.shape);
  return step + 1;
}

template <Form Kind>
constexpr Step::Run* kLocateEach = locate_lanes<ByAddress<AccessTraits{Kind, true}>>;

template <Form Kind, bool HasHigh, bool IsObserved = true, u32 Bytes = 0>
constexpr PerShape<Step::Run> kLocate =
    kWithShortPaths<kLocateEach<Kind>,
                    LocateRun<ByAddress<AccessTraits{Kind, HasHigh, IsObserved}>, Bytes>,
                    LocateTogether<ByAddress<AccessTraits{Kind, HasHigh}>>>;

// Runs of dwords are frequent enough to be compiled apart.
template <Form Kind, bool HasHigh>
const PerShape<Step::Run>& locator_of(u32 bytes, bool is_observed) {
  if (bytes == 4) return kLocate<Kind, HasHigh, true, 4>;
  return is_observed ? kLocate<Kind, HasHigh, true> : kLocate<Kind, HasHigh, false>;
}

const PerShape<Step::Run>& locator_of(const Addresses& addresses, u32 bytes, bool is_observed) {
  switch (addresses.form) {
    case Form::flat: return kLocate<Form::flat, true>;
    case Form::lds: return locator_of<Form::lds, false>(bytes, is_observed);
    case Form::scratch:
      return kWithShortPaths<kLocateEach<Form::scratch>,
                             LocateTogether<ByAddress<AccessTraits{Form::scratch, false}>>>;
    case Form::global: break;
  }
  return addresses.high == kZeroRow ? locator_of<Form::global, false>(bytes, is_observed)
                                    : locator_of<Form::global, true>(bytes, is_observed);
}

template <u32 Bytes>
constexpr PerShape<Step::Run> kLocateByIndex =
    kWithShortPaths<locate_lanes<ByIndex>, LocateRun<ByIndex, Bytes>, LocateTogether<ByIndex>>;

// For dwords. The direct paths take every run that LocateRun would.
template <class Mode, Step::Run* General, AccessKind Kind, class... Others>
constexpr PerShape<Step::Run> kMoveRuns =
    kWithShortPaths<General, MoveWholeRuns<Mode, Kind>, MovePartOfRun<Mode, Kind>, Others...,
                    LocateTogether<Mode>>;

// Null if there is none for this step.
template <AccessKind Kind>
const PerShape<Step::Run>* mover_in_lds(u32 bytes) {
  using Mode = ByAddress<AccessTraits{Form::lds, false}>;
  constexpr Step::Run* kGeneral = kLocateEach<Form::lds>;
  if (bytes == 4) return &kMoveRuns<Mode, kGeneral, Kind, MoveInLds<Mode, Kind, 1>>;
  if (bytes == 8) return &kWithShortPaths<kGeneral, MoveInLds<Mode, Kind, 2>, LocateTogether<Mode>>;
  if (bytes == 16)
    return &kWithShortPaths<kGeneral, MoveInLds<Mode, Kind, 4>, LocateTogether<Mode>>;
  return nullptr;
}

template <AccessKind Kind>
const PerShape<Step::Run>* mover_for(const Step& locate, Op how, u32 bytes) {
  if (how == Op::locate_lds) return mover_in_lds<Kind>(bytes);
  if (bytes != 4) return nullptr;
  if (locate.src[3] != kZeroRow)
    return 1U << locate.dst == bytes ? &kMoveRuns<ByIndex, locate_lanes<ByIndex>, Kind> : nullptr;
  constexpr Step::Run* kGeneral = kLocateEach<Form::global>;
  return locate.src[2] == kZeroRow
             ? &kMoveRuns<ByAddress<AccessTraits{Form::global, false}>, kGeneral, Kind>
             : &kMoveRuns<ByAddress<AccessTraits{Form::global, true}>, kGeneral, Kind>;
}

Step::Run* for_variant(const PerShape<Step::Run>& functions, Variant variant) {
  return functions[variant.wave_size / kLaneBlock - 1][variant.level];
}

template <Form Kind, CpuLevel Level, u32 Lanes>
WAVECHECK_INLINE void resolve(Wave& wave, const Step* step, LaneAddresses addresses, LaneMask lanes,
                              AccessShape shape) {
  using V = WaveVectors<Level, Lanes>;
  constexpr AccessTraits kTraits{Kind, !is_narrow(Kind)};
  wave.worker->located.clear();
  if (lanes == 0) return;
  if constexpr (!is_narrow(Kind)) {
    change_allocation<kTraits>(wave, step, addresses, lanes);
    if (may_follow<kTraits>(addresses, 0, Lanes - 1, shape.bytes) &&
        locate_run<kTraits, V>(wave, step, addresses, lanes, shape))
      return;
  }
  if (!locate_together<kTraits, V>(wave, step, addresses, lanes, shape))
    resolve_each(wave, step, Kind, addresses, lanes, shape);
}

template <Form Kind, u32 Lanes>
constexpr PerLevel<Resolve> kResolvers{
    {AtLevels<resolve<Kind, CpuLevel::baseline, Lanes>>::baseline,
     AtLevels<resolve<Kind, CpuLevel::avx2, Lanes>>::avx2,
     AtLevels<resolve<Kind, CpuLevel::avx512, Lanes>>::avx512}};

template <Form Kind>
constexpr PerShape<Resolve> kResolver{{kResolvers<Kind, kLaneBlock>, kResolvers<Kind, kMaxLanes>}};

}  // namespace

void resolve_each(Wave& wave, const Step* step, Form form, LaneAddresses addresses, LaneMask lanes,
                  AccessShape shape) {
  if (lanes == 0) return;
  Located& located = wave.worker->located;
  located.whole = false;
  located.run = nullptr;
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

Resolve* resolver_for(Form form, const Lowering& lowering) {
  return for_shape(lowering,
                   form == Form::scratch ? kResolver<Form::scratch> : kResolver<Form::global>);
}

bool is_observed(Lowering& lowering, AccessKind kind) {
  return lowering.needs().accesses || lowering.needs().definedness || kind == AccessKind::atomic ||
         may_poll(lowering.effects().memory);
}

void emit_locating_step(Lowering& lowering, const Step& step, AccessKind kind, Op op) {
  lowering.emit(step, {.op = op});
  if (kind != AccessKind::write) emit_report(lowering, kind);
  watch_if_polling(lowering);
}

void emit_locate(Lowering& lowering, const Addresses& addresses, AccessShape shape) {
  static constexpr std::array kAddressing{Addressing::global, Addressing::flat, Addressing::lds,
                                          Addressing::scratch};
  static constexpr std::array kOpOfForm{Op::locate_global, Op::other, Op::locate_lds, Op::other};
  declare_access(lowering, kAddressing[static_cast<std::size_t>(addresses.form)], shape.kind,
                 addresses.offset);
  emit_locating_step(lowering,
                     {.run = for_shape(lowering, locator_of(addresses, shape.bytes,
                                                            is_observed(lowering, shape.kind))),
                      .src = {addresses.scalar, addresses.low, addresses.high},
                      .constant = {static_cast<u64>(addresses.offset), std::bit_cast<u64>(shape)}},
                     shape.kind, kOpOfForm[static_cast<std::size_t>(addresses.form)]);
}

bool has_address_in(const Step& locate, Row pair) {
  return locate.src == decltype(locate.src){kZeroSlots, pair, static_cast<Row>(pair + 1)};
}

void locate_by_index(Step& locate, IndexedAddress address, Variant variant) {
  const u32 bytes = std::bit_cast<AccessShape>(locate.constant[1]).bytes;
  locate.run = for_variant(bytes == 4 ? kLocateByIndex<4> : kLocateByIndex<0>, variant);
  locate.src[0] = address.base;
  locate.src[3] = address.index;
  locate.dst = address.scale;
}

void move_while_locating(Step& locate, Op how, const Step& move, Variant variant) {
  const auto [kind, bytes] = std::bit_cast<AccessShape>(locate.constant[1]);
  const bool loads = kind == AccessKind::read;
  const PerShape<Step::Run>* mover = loads ? mover_for<AccessKind::read>(locate, how, bytes)
                                           : mover_for<AccessKind::write>(locate, how, bytes);
  if (mover == nullptr) return;
  locate.run = for_variant(*mover, variant);
  locate.carry = loads ? move.dst : move.src[0];
}

}  // namespace wavecheck::wave
