// One address for the whole wave.
#include <algorithm>

#include "model/wave/access/buffer_resource.hpp"
#include "model/wave/access/resolve.hpp"
#include "model/wave/state/chain.hpp"

namespace wavecheck::wave {
namespace {

struct ScalarAccess {
  ScalarAddress address;
  AccessShape shape;
  BufferLayout layout;
};

// Scalar loads move whole dwords, in powers of two, so a compiler reads one dword for a byte and
// four for three aligned ones. What is read past the end in that way is left out, not reported.
u32 bytes_meant(const memory::Allocation& allocation, u64 address, u32 bytes) {
  const u64 inside = allocation.address + allocation.size - address;
  if (bytes < 4) return bytes;
  const u64 unit = bytes >= 16 && address % 8 == 0 ? 8 : 4;
  return inside < bytes && bytes - inside < unit ? static_cast<u32>(inside) : bytes;
}

void locate_in(Located& located, const memory::Allocation& allocation, u64 address, u32 bytes) {
  std::byte* const data = allocation.data + (address - allocation.address);
  located.set_whole({Space::global, bytes, 1, data, &allocation, address});
  located.offsets[0] = 0;
}

[[gnu::noinline]] const Step* locate_scalar(Wave& wave, const Step* step) {
  const auto& [parts, shape, layout] = step->payload<ScalarAccess>();
  Located& located = wave.worker->located;
  forget_located(located);
  const u64 offset =
      u64{wave.slots[parts.scalar_offset]} * parts.scale + static_cast<u64>(parts.offset);
  u64 address = wave.scalar<u64>(parts.base);
  u32 bytes = shape.bytes;
  if (parts.is_resource) {
    const BufferResource resource(&wave.slots[parts.base], layout);
    const u64 limit = resource.scalar_limit();
    if (offset >= limit) return step + 1;
    address = resource.base;
    bytes = static_cast<u32>(std::min<u64>(bytes, (limit - offset + 3) / 4 * 4));
  }
  address += offset;
  if (const u64 ignored = address & (std::min(shape.bytes, 4U) - 1); ignored != 0) {
    report_misaligned(wave, step, {Space::global, shape.kind, shape.bytes, 1, address, 0});
    address -= ignored;
  }

  const memory::Allocation* allocation = wave.worker->allocation_at(address);
  wave.worker->usual_allocation(step) = allocation;
  if (allocation != nullptr && shape.kind == AccessKind::read) {
    bytes = bytes_meant(*allocation, address, bytes);
    if (allocation->holds(address, bytes)) {
      locate_in(located, *allocation, address, bytes);
      located.whole = bytes == shape.bytes;
      return step + 1;
    }
  }
  const u32* zeros = wave.row(kZeroRow);
  resolve_each(wave, step, Form::global, {address, zeros, zeros}, 1, {shape.kind, bytes});
  return step + 1;
}

// An aligned read from a pointer plus a constant, as of a kernel's arguments.
const Step* locate_usual_scalar(Wave& wave, const Step* step) {
  const u64 address = wave.scalar<u64>(step->src[0]) + step->constant[0];
  const auto bytes = static_cast<u32>(step->constant[1]);
  const memory::Allocation* allocation = wave.worker->usual_allocation(step);
  if (allocation == nullptr || address % 4 != 0 || !allocation->holds(address, bytes) ||
      allocation->is_freed())
    return locate_scalar(wave, step);
  locate_in(wave.worker->located, *allocation, address, bytes);
  return step + 1;
}

}  // namespace

void emit_locate(Lowering& lowering, const ScalarAddress& address, AccessShape shape) {
  const bool usual =
      !address.is_resource && address.scalar_offset == kZeroSlots && shape.kind == AccessKind::read;
  emit_locating_step(
      lowering,
      {.run = usual ? kChained<locate_usual_scalar> : locate_scalar,
       .src = {address.base},
       .constant = {static_cast<u64>(address.offset), shape.bytes},
       .data = lowering.keep(ScalarAccess{address, shape, lowering.target().buffer_layout})},
      {Addressing::scalar,
       address.offset,
       {},
       {{address.base, address.is_resource ? 3 : 2}, {address.scalar_offset, 1}}},
      shape.kind);
}

}  // namespace wavecheck::wave
