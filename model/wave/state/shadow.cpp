#include "model/wave/state/shadow.hpp"

#include <utility>

namespace wavecheck::wave {

WAVECHECK_INLINE void Shadow::make_unwritten(Shadow& shadow) {
  shadow.slots.fill(kUnwritten.bits);
  shadow.slot_origins.fill(kUnwritten.origin);
  for_each_lane(std::exchange(shadow.changed_blocks_, 0), [&](u32 block) WAVECHECK_INLINE_LAMBDA {
    std::fill_n(&shadow.tainted_[block * kBlockRows], kBlockRows, ~LaneMask{0});
    std::fill_n(&shadow.last_written_[block * kBlockRows], kBlockRows, 0);
  });
  for_each_lane(std::exchange(shadow.tainted_blocks_, 0), [&](u32 block) WAVECHECK_INLINE_LAMBDA {
    std::fill_n(&shadow.usual_[block * kBlockRows], kBlockRows, Usual{0, kUnwritten});
  });
}

void Shadow::reset(CpuLevel level) {
  kPerLevel<make_unwritten>[level](*this);
  slots[kZeroSlots] = slots[kZeroSlots + 1] = 0;
  tainted_[kZeroRow] = tainted_[kLaneRow] = 0;
  last_written_[kZeroRow] = ~LaneMask{0};
  active_at_exchange = 0;
  floats.reset();
}

memory::Origin Shadow::origin_in(u32 first, u32 count, LaneMask lanes) const {
  memory::Origin greatest = memory::kOwnMemory;
  for (u32 row = first; row < first + count; ++row) {
    const LaneMask exceptions = usual_[row].exceptions;
    if ((lanes & tainted_[row] & ~exceptions) != 0)
      greatest = std::max(greatest, usual_[row].taint.origin);
    for_each_lane(lanes & tainted_[row] & exceptions,
                  [&](u32 lane) { greatest = std::max(greatest, own_[row][lane].origin); });
  }
  return greatest;
}

memory::Origin Shadow::scalar_origin(u32 first, u32 count) const {
  memory::Origin greatest = memory::kOwnMemory;
  for (u32 slot = first; slot < first + count; ++slot)
    if (slots[slot] != 0) greatest = std::max(greatest, slot_origins[slot]);
  return greatest;
}

LaneMask Shadow::exceptions_like(u32 row, LaneMask exceptions, Taint taint) const {
  LaneMask alike = 0;
  for_each_lane(exceptions, [&](u32 lane) { alike |= LaneMask{own_[row][lane] == taint} << lane; });
  return alike;
}

// Sets a taint in a row whose other lanes have a different one. Lanes that are written together
// tend to be read together, so they get the shared taint. A single lane becomes an exception.
void Shadow::set_beside_others(u32 row, LaneMask lanes, Taint taint) {
  Usual& usual = usual_[row];
  if (std::has_single_bit(lanes)) {
    own_[row][first_lane(lanes)] = taint;
    usual.exceptions |= lanes;
  } else {
    const LaneMask others = tainted_[row] & ~usual.exceptions;
    for_each_lane(others, [&](u32 lane) { own_[row][lane] = usual.taint; });
    usual = {(usual.exceptions | others) & ~lanes, taint};
  }
  tainted_[row] |= lanes;
}

}  // namespace wavecheck::wave
