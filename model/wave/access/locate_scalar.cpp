// One address for the whole wave.
#include <algorithm>
#include <cstring>

#include "model/wave/access/buffer_resource.hpp"
#include "model/wave/access/declare.hpp"
#include "model/wave/access/poll.hpp"
#include "model/wave/access/resolve.hpp"
#include "model/wave/access/short_paths/short_path.hpp"
#include "model/wave/access/tracking.hpp"
#include "model/wave/interface/polling.hpp"

namespace wavecheck::wave {
namespace {

struct ScalarAccess {
  ScalarAddress address;
  AccessShape shape;
  BufferLayout layout;
  bool may_poll;
};

// Scalar loads move whole dwords, in powers of two, so a compiler reads one dword for a byte and
// four for three aligned ones. What is read past the end in that way is left out, not reported.
u32 bytes_meant(const memory::Allocation& allocation, u64 address, u32 bytes) {
  const u64 inside = allocation.address + allocation.size - address;
  if (bytes < 4) return bytes;
  const u64 unit = bytes >= 16 && address % 8 == 0 ? 8 : 4;
  return inside < bytes && bytes - inside < unit ? static_cast<u32>(inside) : bytes;
}

WAVECHECK_INLINE bool has_undefined_address(const Shadow& shadow, Slot base, Slot offset) {
  return (shadow.scalar_bits(base, 2) | shadow.slots[offset]) != 0;
}

const Step* locate_scalar(Wave& wave, const Step* step) {
  const auto& [parts, shape, layout, may_poll] = step->payload<ScalarAccess>();
  if (const Shadow* shadow = wave.shadow;
      shadow != nullptr && (has_undefined_address(*shadow, parts.base, parts.scalar_offset) ||
                            (parts.is_resource && shadow->slots[parts.base + 2] != 0)))
    report_undefined_addresses(wave, step, 1);
  Located& located = wave.worker->located;
  located.clear();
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
      std::byte* const data = allocation->data + (address - allocation->address);
      located.storage[located.group_count++] = {Space::global, bytes, 1, data, allocation, address};
      located.offsets[0] = 0;
      return step + 1;
    }
  }
  const u32* zeros = wave.row(kZeroRow);
  resolve_each(wave, step, Form::global, {address, zeros, zeros}, 1, {shape.kind, bytes});
  return step + 1;
}

// All that the steps of a vector load do, in one.
[[gnu::noinline]] const Step* load_scalars(Wave& wave, const Step* step) {
  const auto& access = step->payload<ScalarAccess>();
  locate_scalar(wave, step);
  if (wave.worker->needs.accesses) report_load(wave, step);
  if (access.may_poll) watch_poll(wave, step);
  const Located& located = wave.worker->located;
  const u32 dwords = (access.shape.bytes + 3) / 4;
  const u32 bytes = located.group_count != 0 ? located.storage[0].bytes : 0;
  u32* const out = &wave.slots[step->dst];
  if (bytes != 4 * dwords) std::fill_n(out, dwords, 0);
  if (bytes != 0) std::memcpy(out, located.storage[0].data + located.offsets[0], bytes);
  if (wave.shadow != nullptr) load_scalar_taints(wave, step, dwords);
  return step + 1;
}

// An aligned load through a pointer, from the step's usual allocation. If anything is observed,
// that must be one that is always defined and that nobody watches, as a kernel's arguments are.
template <u32 Bytes, bool IsObserved>
WAVECHECK_INLINE bool load_usual(Wave& wave, const Step* step) {
  const u64 address = wave.scalar<u64>(step->src[0]) + step->constant[0] +
                      wave.slots[step->src[1]] * step->constant[1];
  const memory::Allocation* allocation = wave.worker->usual_allocation(step);
  if (allocation == nullptr || address % 4 != 0 || !allocation->holds(address, Bytes) ||
      allocation->is_freed())
    return false;
  if constexpr (IsObserved) {
    if (allocation->shadow != nullptr || step->operation->may_be_watched_in(*allocation))
      return false;
    if (Shadow* shadow = wave.shadow) {
      if (has_undefined_address(*shadow, step->src[0], step->src[1]) || shadow->floats.any())
        return false;
      std::memset(&shadow->slots[step->dst], 0, Bytes);
    }
  }
  std::memcpy(&wave.slots[step->dst], allocation->data + (address - allocation->address), Bytes);
  return true;
}

template <u32... Sizes>
Step::Run* loader_among(u32 bytes, bool is_observed) {
  Step::Run* run = load_scalars;
  ((run = bytes != Sizes ? run
          : is_observed  ? ShortPath<load_usual<Sizes, true>, load_scalars>::baseline
                         : ShortPath<load_usual<Sizes, false>, load_scalars>::baseline),
   ...);
  return run;
}

const ScalarAccess* declare(Lowering& lowering, const ScalarAddress& address, AccessShape shape) {
  declare_access(lowering, Addressing::scalar, shape.kind, address.offset);
  return lowering.keep(ScalarAccess{address, shape, lowering.target().buffer_layout,
                                    may_poll(lowering.effects().memory)});
}

}  // namespace

void emit_locate(Lowering& lowering, const ScalarAddress& address, AccessShape shape) {
  emit_locating_step(lowering, {.run = locate_scalar, .data = declare(lowering, address, shape)},
                     shape.kind);
}

void emit_scalar_load(Lowering& lowering, const ScalarAddress& address, Slot dst, u32 bytes) {
  const ScalarAccess* access = declare(lowering, address, {AccessKind::read, bytes});
  lowering.emit({.run = address.is_resource || access->may_poll
                            ? load_scalars
                            : loader_among<4, 8, 12, 16, 32, 64>(
                                  bytes, is_observed(lowering, AccessKind::read)),
                 .dst = dst,
                 .src = {address.base, address.scalar_offset},
                 .constant = {static_cast<u64>(address.offset), address.scale},
                 .data = access});
}

}  // namespace wavecheck::wave
