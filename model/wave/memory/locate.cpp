#include "model/wave/memory/locate.hpp"

#include <algorithm>

#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/memory/resolve.hpp"

namespace wavecheck::wave {
namespace {

struct Resource {
  u64 base;
  u32 stride;
  u32 records;
  bool swizzled;
  bool adds_lane;
  u32 data_format;  // 0 means that no buffer is bound
  u32 index_stride;

  Resource(const Wave& wave, Slot slot)
      : base(wave.scalar<u64>(slot) & ((u64{1} << 48) - 1)),
        stride(wave.slots[slot + 1] >> 16 & 0x3fff),
        records(wave.slots[slot + 2]),
        swizzled(wave.slots[slot + 1] >> 31 != 0),
        adds_lane((wave.slots[slot + 3] >> 23 & 1) != 0),
        data_format(wave.slots[slot + 3] >> 15 & 15),
        index_stride(8U << (wave.slots[slot + 3] >> 21 & 3)) {}

  // The one that a wave starts with, which interleaves its lanes' scratch from address 0.
  [[nodiscard]] bool is_scratch() const {
    return swizzled && adds_lane && index_stride == kMaxLanes && base >> 32 == 0;
  }
};

struct BufferAccess {
  BufferAddresses addresses;
  AccessShape shape;
  Resolve* resolve_global;
  Resolve* resolve_scratch;
};

// The lanes whose first `bytes` lie within `limit`.
LaneMask lanes_within(const u32* offsets, u32 lane_count, u64 limit, u32 bytes) {
  if (limit < bytes) return 0;
  const auto last = static_cast<u32>(limit - bytes);
  u32 beyond = 0;
  for_all_lanes(lane_count, [&](std::size_t lane) { beyond |= offsets[lane] > last ? 1U : 0U; });
  if (beyond == 0) return ~LaneMask{0};
  LaneMask lanes = 0;
  for (u32 lane = 0; lane < lane_count; ++lane) lanes |= LaneMask{offsets[lane] <= last} << lane;
  return lanes;
}

// The range check counts the scalar offset, and passes or drops each dword by itself.
void locate_in_bytes(Wave& wave, const Step* step, LaneAddresses addresses, u64 limit) {
  const auto& access = step->payload<BufferAccess>();
  const auto [kind, bytes] = access.shape;
  LaneMask passed = wave.exec() & lanes_within(addresses.low, wave.lane_count, limit, bytes);
  access.resolve_global(wave, step, addresses, passed, access.shape);
  if (passed == wave.exec() || kind == AccessKind::atomic) return;
  for (u32 part = bytes / 4 * 4; part > 4;) {
    part -= 4;
    const LaneMask cut =
        wave.exec() & ~passed & lanes_within(addresses.low, wave.lane_count, limit, part);
    resolve_each(wave, step, Form::global, addresses, cut, {kind, part});
    passed |= cut;
  }
}

void locate_in_records(Wave& wave, const Step* step, const Resource& resource, u64 base,
                       u32* offsets) {
  const auto& access = step->payload<BufferAccess>();
  const std::optional<Row> index_row = access.addresses.index;
  const u32 stride = resource.stride | (resource.adds_lane ? resource.data_format << 14 : 0);
  u32* high = offsets + kMaxLanes;
  LaneMask passed = wave.exec();
  for (u32 lane = 0; lane < wave.lane_count; ++lane) {
    const u32 index = index_row ? wave.row(*index_row)[lane] : lane;
    if (index_row && index >= resource.records) passed &= ~lane_bit(lane);
    const u64 offset = u64{index} * stride + offsets[lane];
    offsets[lane] = static_cast<u32>(offset);
    high[lane] = static_cast<u32>(offset >> 32);
  }
  access.resolve_global(wave, step, {base, offsets, high}, passed, access.shape);
}

const Step* locate_buffer(Wave& wave, const Step* step) {
  const auto& access = step->payload<BufferAccess>();
  const BufferAddresses& parts = access.addresses;
  const Resource resource(wave, parts.resource);
  const u32 scalar_offset = read_scalar<u32>(wave, step, 0);
  const u64 base = resource.base + scalar_offset;
  const u32* zeros = wave.row(kZeroRow);
  const u32* lane_offsets = wave.row(parts.offset_row);

  if (resource.is_scratch() && !parts.index) {
    access.resolve_scratch(wave, step, {base / kMaxLanes + parts.offset, lane_offsets, zeros},
                           wave.exec(), access.shape);
    return step + 1;
  }
  if (resource.swizzled || (resource.adds_lane && parts.index))
    stop_wave(wave, step, WaveStopped::Cause::unsupported,
              "a resource that swizzles, or adds the lane to an index, is not modelled");

  u32* offsets = wave.row(kStagingRows);
  const u32 offset = parts.offset;
  for_all_lanes(wave.lane_count,
                [=](std::size_t lane) { offsets[lane] = lane_offsets[lane] + offset; });
  if (!resource.adds_lane && resource.data_format == 0)
    forget_located(wave.context->located);
  else if (resource.adds_lane || (parts.index && resource.stride != 0))
    locate_in_records(wave, step, resource, base, offsets);
  else
    locate_in_bytes(wave, step, {base, offsets, zeros},
                    resource.records - std::min(resource.records, scalar_offset));
  return step + 1;
}

struct ScalarAccess {
  ScalarAddress address;
  AccessShape shape;
};

// Scalar loads move whole dwords, in powers of two, so a compiler reads one dword for a byte and
// four for three aligned ones. What is read past the end in that way is left out, not reported.
u32 bytes_meant(const Allocation& allocation, u64 address, u32 bytes) {
  const u64 inside = allocation.address + allocation.size - address;
  const u64 unit = bytes >= 16 && address % 8 == 0 ? 8 : 4;
  return inside < bytes && bytes - inside < unit ? static_cast<u32>(inside) : bytes;
}

const Step* locate_scalar(Wave& wave, const Step* step) {
  const auto& [parts, shape] = step->payload<ScalarAccess>();
  Located& located = wave.context->located;
  forget_located(located);
  const u64 offset = wave.slots[parts.scalar_offset] + static_cast<u64>(parts.offset);
  u64 address = wave.scalar<u64>(parts.base);
  u32 bytes = shape.bytes;
  if (parts.is_resource) {
    const Resource resource(wave, parts.base);
    const u64 limit = u64{resource.records} * std::max(resource.stride, 1U);
    if (offset >= limit) return step + 1;
    address = resource.base;
    bytes = static_cast<u32>(std::min<u64>(bytes, (limit - offset + 3) / 4 * 4));
  }
  address = (address + offset) & ~u64{3};

  const Allocation* allocation = wave.context->allocation_at(address);
  if (allocation != nullptr && shape.kind == AccessKind::read) {
    bytes = bytes_meant(*allocation, address, bytes);
    if (allocation->holds(address, bytes)) {
      const u64 start = address - allocation->address;
      located.storage[located.group_count++] = {
          Space::global,
          bytes,
          1,
          allocation->data + start,
          allocation->defined != nullptr ? allocation->defined + start : nullptr,
          allocation,
          address};
      located.offsets[0] = 0;
      located.whole = bytes == shape.bytes;
      return step + 1;
    }
  }
  const u32* zeros = wave.row(kZeroRow);
  resolve_each(wave, step, Form::global, {address, zeros, zeros}, 1, {shape.kind, bytes});
  return step + 1;
}

}  // namespace

void emit_locate(Lowering& lowering, const BufferAddresses& addresses, AccessShape shape) {
  const BufferAccess access{addresses, shape, resolver_for(Form::global, lowering.level()),
                            resolver_for(Form::scratch, lowering.level())};
  emit_locating_step(lowering,
                     {.run = locate_buffer,
                      .src = {addresses.scalar_offset.slot},
                      .constant = {addresses.scalar_offset.constant},
                      .data = lowering.keep(access)},
                     {{addresses.offset_row, addresses.index.value_or(kZeroRow)},
                      {{addresses.resource, 4}, {addresses.scalar_offset.slot, 1}}},
                     shape.kind);
}

void emit_locate(Lowering& lowering, const ScalarAddress& address, AccessShape shape) {
  emit_locating_step(
      lowering, {.run = locate_scalar, .data = lowering.keep(ScalarAccess{address, shape})},
      {{}, {{address.base, address.is_resource ? 3 : 2}, {address.scalar_offset, 1}}}, shape.kind);
}

}  // namespace wavecheck::wave
