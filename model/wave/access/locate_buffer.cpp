// Addresses within a buffer resource, and its range check.
#include <algorithm>

#include "model/wave/access/buffer_resource.hpp"
#include "model/wave/access/declare.hpp"
#include "model/wave/access/short_paths/locating.hpp"
#include "model/wave/access/short_paths/short_path.hpp"
#include "model/wave/access/tracking.hpp"
#include "model/wave/alu/scalar_function.hpp"

namespace wavecheck::wave {
namespace {

struct BufferAccess {
  BufferAddresses addresses;
  AccessShape shape;
  BufferLayout layout;
  Resolve* resolve_global;
  Resolve* resolve_scratch;
};

// The lanes whose first `bytes` lie within `limit`.
LaneMask lanes_within(const u32* offsets, u32 lane_count, u64 limit, u32 bytes) {
  if (limit < bytes) return 0;
  const auto last = static_cast<u32>(std::min<u64>(limit - bytes, ~0U));
  LaneMask lanes = 0;
  for (u32 first = 0; first < lane_count; first += kLaneBlock) {
    u32 block = 0;
    for (std::size_t lane = 0; lane < kLaneBlock; ++lane)
      block |= kLaneBits[lane] & (offsets[first + lane] <= last ? ~0U : 0U);
    lanes |= LaneMask{block} << first;
  }
  return lanes;
}

// The range check passes or drops each dword by itself. `within(n)` gives the lanes whose first n
// bytes pass.
template <class Within>
void locate_passing(Wave& wave, const Step* step, const BufferResource& resource, bool is_raw,
                    LaneAddresses addresses, Within within) {
  const auto& access = step->payload<BufferAccess>();
  const auto [kind, bytes] = access.shape;
  LaneMask passed = wave.exec() & within(bytes);
  access.resolve_global(wave, step, addresses, passed, access.shape);
  if (passed == wave.exec()) return;
  report_dropped(wave, step,
                 {kind, bytes, wave.exec() & ~passed, resource.base, resource.records, is_raw,
                  addresses.base, addresses.low, addresses.high});
  if (kind == AccessKind::atomic || bytes <= 4 || (wave.exec() & ~passed & within(4)) == 0) return;
  for (u32 part = bytes / 4 * 4; part > 4;) {
    part -= 4;
    const LaneMask cut = wave.exec() & ~passed & within(part);
    resolve_each(wave, step, Form::global, addresses, cut, {kind, part});
    passed |= cut;
  }
}

// The manuals give neither a meaning. Cards were seen to skip a wide atomic by lane, and to scatter
// the dwords of a wide load.
void refuse_odd_swizzle(const Wave& wave, const Step* step, const BufferResource& resource) {
  const auto& access = step->payload<BufferAccess>();
  if (resource.element_bytes == BufferResource::kReservedElement)
    stop_wave(wave, step, WaveStopped::Cause::unsupported,
              "the resource's swizzle mode is reserved");
  if (!access.addresses.index && access.shape.bytes > resource.element_bytes)
    stop_wave(wave, step, WaveStopped::Cause::unsupported,
              "the resource swizzles by lane, in elements that are narrower than this access");
}

std::string_view cause_of_stop(const BufferAccess& access) {
  switch (access.layout) {
    case BufferLayout::check_by_instruction:
    case BufferLayout::one_swizzle_bit:
      if (access.addresses.index || access.shape.bytes <= 4) break;
      return "a buffer resource swizzles by lane, in elements narrower than the access";
    case BufferLayout::check_by_field:
    case BufferLayout::scaled_stride:
      return "a buffer resource swizzles in a reserved mode, or by lane in elements narrower than "
             "the access";
    case BufferLayout::wide_records: break;
  }
  return {};
}

// For a resource that is addressed by a byte offset alone, if its range check passes all lanes.
template <bool IsObserved>
struct ByOffset {
  static constexpr AccessTraits kTraits{Form::global, false, IsObserved};

  WAVECHECK_INLINE static bool find(Wave& wave, const Step* step, PlainAccess& plain) {
    const auto& access = step->payload<BufferAccess>();
    const BufferAddresses& parts = access.addresses;
    const BufferResource resource(&wave.slots[parts.resource], access.layout);
    if (!resource.bound || resource.adds_lane || resource.element_bytes != 0) return false;
    const u32 scalar_offset = read_scalar<u32>(wave, step, 0);
    // Below 2^32, a lane's offset and the instruction's cannot wrap.
    const u64 limit = std::min(resource.limit(0, false, scalar_offset), u64{1} << 32);
    plain = {{resource.base + scalar_offset + parts.offset, wave.row(parts.offset_row), nullptr},
             access.shape,
             limit - parts.offset};
    return parts.offset <= limit;
  }

  WAVECHECK_INLINE static LaneMask undefined_lanes(const Wave& wave, const Step* step) {
    const BufferAddresses& parts = step->payload<BufferAccess>().addresses;
    const Shadow& shadow = *wave.shadow;
    return undefined_addresses(wave, parts.offset_row, parts.index.value_or(kZeroRow),
                               shadow.scalar_bits(parts.resource, 2) |
                                   shadow.scalar_bits(static_cast<Slot>(parts.resource + 2), 2) |
                                   shadow.slots[parts.scalar_offset.slot]);
  }
};

[[gnu::noinline]] const Step* locate_buffer(Wave& wave, const Step* step) {
  if (wave.shadow != nullptr)
    report_undefined_addresses(wave, step, ByOffset<true>::undefined_lanes(wave, step));
  const auto& access = step->payload<BufferAccess>();
  const BufferAddresses& parts = access.addresses;
  const BufferResource resource(&wave.slots[parts.resource], access.layout);
  const u32 scalar_offset = read_scalar<u32>(wave, step, 0);
  const u32* zeros = wave.row(kZeroRow);
  const u32* lane_offsets = wave.row(parts.offset_row);

  if (resource.is_scratch && !parts.index) {
    access.resolve_scratch(
        wave, step,
        {(resource.base + scalar_offset) / wave.lane_count + parts.offset, lane_offsets, zeros},
        wave.exec(), access.shape);
    return step + 1;
  }
  if (!resource.bound) {
    wave.worker->located.clear();
    return step + 1;
  }

  // The instruction's offset wraps with the lane's at 32 bits, unless records are wider.
  const u32 wrapping = access.layout == BufferLayout::wide_records ? 0 : parts.offset;
  const u32 unwrapped = parts.offset - wrapping;
  const bool swizzles = resource.swizzles(parts.index.has_value());
  if (swizzles) refuse_odd_swizzle(wave, step, resource);
  const u64 base = resource.base + (swizzles ? 0 : u64{scalar_offset} + unwrapped);
  u32* offsets = wave.row(kStagingRows);
  for_all_lanes(wave.lane_count,
                [=](std::size_t lane) { offsets[lane] = lane_offsets[lane] + wrapping; });
  if (!parts.index && !resource.adds_lane && !swizzles) {
    const u64 limit = resource.limit(0, false, scalar_offset);
    locate_passing(wave, step, resource, true, {base, offsets, zeros}, [&](u32 bytes) {
      return lanes_within(offsets, wave.lane_count, limit, unwrapped + bytes);
    });
    return step + 1;
  }

  const u32* indices = wave.row(parts.index.value_or(resource.adds_lane ? kLaneRow : kZeroRow));
  u32* low = offsets + kMaxLanes;
  u32* high = low + kMaxLanes;
  for (u32 lane = 0; lane < wave.lane_count; ++lane) {
    const u64 offset = swizzles ? resource.swizzled_offset(
                                      indices[lane], u64{offsets[lane]} + unwrapped, scalar_offset)
                                : u64{indices[lane]} * resource.stride + offsets[lane];
    low[lane] = static_cast<u32>(offset);
    high[lane] = static_cast<u32>(offset >> 32);
  }
  locate_passing(wave, step, resource, false, {base, low, high}, [&](u32 bytes) {
    LaneMask lanes = 0;
    for (u32 lane = 0; lane < wave.lane_count; ++lane) {
      const u64 limit = resource.limit(indices[lane], parts.index.has_value(), scalar_offset);
      lanes |= LaneMask{u64{offsets[lane]} + unwrapped + bytes <= limit} << lane;
    }
    return lanes;
  });
  return step + 1;
}

template <bool IsObserved>
constexpr PerShape<Step::Run> kLocateByOffset =
    kWithShortPaths<locate_buffer, LocateRun<ByOffset<IsObserved>>, LocateTogether<ByOffset<true>>>;

}  // namespace

void emit_locate(Lowering& lowering, const BufferAddresses& addresses, AccessShape shape) {
  const BufferAccess access{addresses, shape, lowering.target().buffer_layout,
                            resolver_for(Form::global, lowering),
                            resolver_for(Form::scratch, lowering)};
  lowering.may_stop_at(cause_of_stop(access));
  declare_access(lowering, Addressing::buffer, shape.kind, addresses.offset);
  const auto& by_offset =
      is_observed(lowering, shape.kind) ? kLocateByOffset<true> : kLocateByOffset<false>;
  emit_locating_step(lowering,
                     {.run = addresses.index ? locate_buffer : for_shape(lowering, by_offset),
                      .src = {addresses.scalar_offset.slot},
                      .constant = {addresses.scalar_offset.constant},
                      .data = lowering.keep(access)},
                     shape.kind);
  lowering.effects().memory.offset_in_sgpr = addresses.scalar_offset.slot != kZeroSlots;
}

}  // namespace wavecheck::wave
