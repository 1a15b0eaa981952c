#include "model/wave/memory/resolve.hpp"

#include <algorithm>

#include "model/wave/memory/tracking.hpp"

namespace wavecheck::wave {
namespace {

// Up to 4 GiB of one allocation, or a whole segment, so that offsets into it have 32 bits.
struct Window {
  Space space = Space::global;
  u32 size = 0;
  u64 address = 0;
  std::byte* data = nullptr;
  const Allocation* allocation = nullptr;
  u32 lane_stride = 0;

  [[nodiscard]] LaneGroup group(LaneMask lanes, u32 bytes) const {
    return {space, bytes, lanes, data, allocation, allocation != nullptr ? address : 0};
  }
};

constexpr bool is_narrow(Form form) { return form == Form::lds || form == Form::scratch; }

// Triton masks a lane of a store with this address, plus an offset, since the card drops it.
constexpr bool is_masked_in_lds(u64 address) { return address - 0x7fffffff < 0x10000; }

WAVECHECK_INLINE Window segment_window(const Segment& segment, Space space, u64 address) {
  return {space, segment.bytes, address, segment.data, nullptr, segment.lane_stride};
}

// The window is empty if the address is in nothing that may be accessed so.
WAVECHECK_INLINE Window window_at(Wave& wave, Form form, u64 address, AccessKind kind) {
  const u64 aperture = form == Form::flat ? address >> 32 : 0;
  if (form == Form::lds || aperture == kLdsAperture)
    return segment_window(wave.lds, Space::lds, aperture << 32);
  if (form == Form::scratch || aperture == kScratchAperture)
    return segment_window(wave.scratch, Space::scratch, aperture << 32);

  const Allocation* allocation = wave.context->allocation_at(address);
  if (allocation == nullptr || (kind != AccessKind::read && !allocation->writable)) return {};
  constexpr u64 kGiB = u64{1} << 30;
  const u64 start = (std::max((address - allocation->address) / kGiB, u64{1}) - 1) * kGiB;
  return {Space::global, static_cast<u32>(std::min<u64>(allocation->size - start, ~0U)),
          allocation->address + start, allocation->data + start, allocation};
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

template <Form Kind>
WAVECHECK_INLINE void resolve_together(Wave& wave, const Step* step, LaneAddresses addresses,
                                       LaneMask lanes, AccessShape shape) {
  Located& located = wave.context->located;
  forget_located(located);
  if (lanes == 0) return;
  const u32 leader = first_lane(lanes);
  const Window window = window_at(wave, Kind, addresses.of(leader), shape.kind);
  if (window.size < shape.bytes) return resolve_each(wave, step, Kind, addresses, lanes, shape);

  // 64-bit sums in two words, which keeps sixteen lanes to a vector rather than eight.
  const u64 shift = addresses.base - window.address;
  const auto shift_low = static_cast<u32>(shift);
  const auto shift_high = static_cast<u32>(shift >> 32);
  const u32 last = window.size - shape.bytes;
  const u32 stride = Kind == Form::global || Kind == Form::lds ? 0 : window.lane_stride;
  const u32 first = addresses.low[leader] + shift_low - leader * shape.bytes;
  const u32* lane_numbers = wave.row(kLaneRow);
  u32* offsets = located.offsets.data();
  u32 strays = 0;
  u32 scattered = 0;
  for_all_lanes(wave.lane_count, lanes, [&](std::size_t lane, u32 on) WAVECHECK_INLINE_LAMBDA {
    const u32 low = addresses.low[lane] + shift_low;
    const u32 high =
        is_narrow(Kind) ? 0 : addresses.high[lane] + shift_high + (low < shift_low ? 1 : 0);
    strays |= (high | (low - std::min(low, last))) & on;
    scattered |= (low ^ (first + lane_numbers[lane] * shape.bytes)) & on;
    offsets[lane] = (low & on) + lane_numbers[lane] * stride;
  });
  if (strays != 0) return resolve_each(wave, step, Kind, addresses, lanes, shape);

  located.storage[0] = window.group(lanes, shape.bytes);
  located.group_count = 1;
  located.whole = lanes == wave.exec();
  if (located.whole && scattered == 0 && stride == 0 &&
      u64{first} + (wave.lane_count - 1) * shape.bytes <= last)
    located.run = window.data + first;
}

template <Form Kind>
WAVECHECK_INLINE const Step* locate_plain(Wave& wave, const Step* step) {
  const u64 scalar = is_narrow(Kind) ? wave.slots[step->src[0]] : wave.scalar<u64>(step->src[0]);
  resolve_together<Kind>(
      wave, step, {scalar + step->constant[0], wave.row(step->src[1]), wave.row(step->src[2])},
      wave.exec(), std::bit_cast<AccessShape>(step->constant[1]));
  return step + 1;
}

const Step* report_located(Wave& wave, const Step* step) {
  const Located& located = wave.context->located;
  for (const LaneGroup& group : located.groups()) {
    std::span<const u32, kMaxLanes> offsets = located.offsets;
    std::array<u32, kMaxLanes> own_offsets;
    if (group.space == Space::scratch) {
      for (u32 lane = 0; lane < kMaxLanes; ++lane)
        own_offsets[lane] = offsets[lane] - lane * wave.scratch.lane_stride;
      offsets = own_offsets;
    }
    report_access(wave, step,
                  {group.space, static_cast<AccessKind>(step->constant[0]), group.bytes,
                   group.lanes, group.allocation, group.address, offsets, located.run != nullptr,
                   group.space == Space::scratch ? nullptr : group.data});
  }
  return step + 1;
}

}  // namespace

void resolve_each(Wave& wave, const Step* step, Form form, LaneAddresses addresses, LaneMask lanes,
                  AccessShape shape) {
  Located& located = wave.context->located;
  constexpr std::size_t kStraddling = 3;
  std::array<StrayAccess, kStraddling + 1> strays{};  // one for each space, then that
  for_each_lane(lanes, [&](u32 lane) {
    const u64 address = is_narrow(form) ? static_cast<u32>(addresses.of(lane)) : addresses.of(lane);
    if (form == Form::lds && shape.kind == AccessKind::write && is_masked_in_lds(address)) return;
    const Window window = window_at(wave, form, address, shape.kind);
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
  });
  for (const StrayAccess& stray : std::span(strays).first(kStraddling))
    if (stray.lanes != 0) report_stray(wave, step, stray);
  if (strays[kStraddling].lanes != 0) put_off_straddling_load(wave, step, strays[kStraddling]);
}

Resolve* resolver_for(Form form, CpuLevel level) {
  return (form == Form::scratch ? kPerLevel<resolve_together<Form::scratch>>
                                : kPerLevel<resolve_together<Form::global>>)[level];
}

void emit_locate(Lowering& lowering, const Addresses& addresses, AccessShape shape) {
  constexpr std::array kByForm{
      kPerLevel<locate_plain<Form::global>>, kPerLevel<locate_plain<Form::flat>>,
      kPerLevel<locate_plain<Form::lds>>, kPerLevel<locate_plain<Form::scratch>>};
  emit_locating_step(
      lowering,
      {.run = kByForm[static_cast<std::size_t>(addresses.form)][lowering.level()],
       .src = {addresses.scalar, addresses.low, addresses.high},
       .constant = {static_cast<u64>(addresses.offset), std::bit_cast<u64>(shape)}},
      {{addresses.low, addresses.high}, {{addresses.scalar, is_narrow(addresses.form) ? 1 : 2}}},
      shape.kind);
}

void emit_locating_step(Lowering& lowering, const Step& step, const AddressParts& parts,
                        AccessKind kind) {
  track_address(lowering, parts.rows, parts.scalars);
  lowering.emit(step);
  if (lowering.needs().accesses)
    lowering.emit({.run = report_located, .constant = {static_cast<u64>(kind)}});
}

}  // namespace wavecheck::wave
