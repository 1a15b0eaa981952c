// What the addressing modes share: finding the memory that each lane's address falls into.
#pragma once

#include <algorithm>

#include "model/wave/access/locate.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {

// Lane i is at base + (high[i] : low[i]).
struct LaneAddresses {
  u64 base;
  const u32* low;
  const u32* high;
  u32 scale = 0;  // only with AccessTraits::is_indexed

  [[nodiscard]] u64 of(u32 lane) const { return base + (low[lane] | u64{high[lane]} << 32); }
};

using Form = Addresses::Form;

// An allocation of up to twice this is one window. In a larger one, a window starts this often.
constexpr u64 kWindowStep = u64{1} << 30;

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

WAVECHECK_INLINE Window window_around(const memory::Allocation& allocation, u64 address) {
  if (allocation.size < 2 * kWindowStep) [[likely]]
    return {Space::global, static_cast<u32>(allocation.size), allocation.address, allocation.data,
            &allocation};
  const u64 start =
      (std::max((address - allocation.address) / kWindowStep, u64{1}) - 1) * kWindowStep;
  return {Space::global, static_cast<u32>(std::min<u64>(allocation.size - start, ~0U)),
          allocation.address + start, allocation.data + start, &allocation};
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
  const memory::Allocation* found = allocation();
  return may_access(found, address, kind) ? window_around(*found, address) : Window{};
}

// One lane at a time, adding to what `located` holds. Right for any addresses.
void resolve_each(Wave& wave, const Step* step, Form form, LaneAddresses addresses, LaneMask lanes,
                  AccessShape shape);

// The whole wave at once, if all of `lanes` fall into the memory that the first one does.
// Otherwise it calls resolve_each. Lanes that are active but not in `lanes` will read zeros.
// `form` is global or scratch.
using Resolve = void(Wave&, const Step*, LaneAddresses, LaneMask lanes, AccessShape);
Resolve* resolver_for(Form form, const Lowering& lowering);

// After declare_access: whether any step but the moving one will look at what is located.
bool is_observed(Lowering& lowering, AccessKind kind);

// After declare_access: emits the step that locates, and those that watch what it has located.
void emit_locating_step(Lowering& lowering, const Step& step, AccessKind kind, Op op = {});

// Observers hear of a load or an atomic as soon as it is located, but of a store only with its
// data.
void emit_report(Lowering& lowering, AccessKind kind);
void emit_store_report(Lowering& lowering, Row source, u32 bytes);
void report_load(Wave& wave, const Step* step);

}  // namespace wavecheck::wave
