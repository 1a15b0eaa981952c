// Cheaper forms of the locating step of a global or an LDS instruction, for the translator.
#pragma once

#include "model/wave/lowering/op.hpp"
#include "model/wave/state/registers.hpp"
#include "model/wave/state/step.hpp"
#include "model/wave/state/variant.hpp"

namespace wavecheck::wave {

// Each lane is at base + (index << scale), where its index has a sign.
struct IndexedAddress {
  Slot base;
  Row index;
  u16 scale;
};

// Whether a step of Op::locate_global has its whole address in these two rows.
bool has_address_in(const Step& locate, Row pair);

// Such a step then no longer reads the values of those rows, but still their shadow.
void locate_by_index(Step& locate, IndexedAddress address, Variant variant);

// `locate` also does the work of `move`, which is the next step, for common shapes of access.
// `how` is the Op of the first; the second loads or stores whole dwords.
void move_while_locating(Step& locate, Op how, const Step& move, Variant variant);

}  // namespace wavecheck::wave
