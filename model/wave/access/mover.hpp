// What the asynchronous and the transposing loads share.
#pragma once

#include "model/wave/access/flat_address.hpp"
#include "model/wave/alu/scalar_function.hpp"

namespace wavecheck::wave {

// The address is operand `index`, plus the instruction's offset. `space` is global or LDS.
inline void locate_operand(Lowering& lowering, Space space, std::size_t index, AccessShape shape) {
  emit_locate(lowering,
              space == Space::global
                  ? flat_addresses(lowering, Addresses::Form::global, index, shape.bytes)
                  : Addresses{.form = Addresses::Form::lds,
                              .low = lowering.read_rows(lowering.operand(index), 1),
                              .offset = lowering.number("offset")},
              shape);
}

// Emits `change`, which sets EXEC, and the steps of `lower`; then EXEC is what it was.
template <class Lower>
void under_other_exec(Lowering& lowering, const Step& change, Lower lower) {
  const Slot saved = lowering.temporary_slots();
  move_scalar(lowering, saved, {kExec}, lowering.mask_dwords());
  lowering.emit(change);
  lower();
  move_scalar(lowering, kExec, {saved}, lowering.mask_dwords());
}

}  // namespace wavecheck::wave
