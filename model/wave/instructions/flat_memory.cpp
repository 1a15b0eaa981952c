// FLAT, GLOBAL and SCRATCH.
#include <fmt/core.h>

#include "model/wave/access/atomic.hpp"
#include "model/wave/access/data_format.hpp"
#include "model/wave/access/declare.hpp"
#include "model/wave/access/flat_address.hpp"
#include "model/wave/alu/lane_function.hpp"
#include "model/wave/lowering/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

using Form = Addresses::Form;

void locate(Lowering& lowering, Form form, std::size_t index, AccessShape shape) {
  emit_locate(lowering, flat_addresses(lowering, form, index, shape.bytes), shape);
}

void lower_load(Lowering& lowering, Form form, const DataFormat& format) {
  // gfx90a says so with a modifier, and later targets in the mnemonic.
  const std::string& name = lowering.instruction().mnemonic;
  const bool to_lds = lowering.flag("lds") || name.find("_lds_") != std::string::npos;
  locate(lowering, form, to_lds ? 0 : 1, {AccessKind::read, format.element.bytes});
  if (to_lds)
    load_to_lds(lowering, format, lowering.number("offset"));
  else
    load_register(lowering, lowering.operand(0), format);
}

// A dword for each lane, from a scalar base.
void locate_by_lane(Lowering& lowering, AccessKind kind) {
  static constexpr Function kOffset = lane_function([](u32 lane) { return 4 * lane; });
  emit_locate(lowering,
              Addresses{.form = Form::global,
                        .scalar = lowering.read_slots(lowering.operand(1), 2),
                        .low = compute(lowering, kOffset, {kLaneRow}),
                        .offset = lowering.number("offset")},
              {kind, 4});
}

void lower_atomic(Lowering& lowering, Form form, const Atomic& atomic) {
  const bool returns = asks_for_old_value(lowering);
  const std::size_t address = returns ? 1 : 0;
  const u32 dwords = atomic.bytes / 4;
  locate(lowering, form, address, {AccessKind::atomic, atomic.bytes});
  const Row data = lowering.read_rows(lowering.operand(address + 1), dwords * atomic.operands);
  emit_atomic(
      lowering, atomic, data, static_cast<Row>(data + dwords),
      returns ? std::optional(lowering.write_rows(lowering.operand(0), dwords)) : std::nullopt);
}

void add_segment(InstructionSet& set, const std::string& prefix, Form form) {
  for (const DataFormat& format : load_formats()) {
    // gfx9's spelling comes first, and gfx1250's last.
    const std::string_view names = format.names;
    const std::string_view old_size = names.substr(0, names.find(' ')).substr(names.find('_'));
    const std::string_view new_size = names.substr(names.find('_', names.find(' ')));
    set.add(fmt::format("{0}{1}load_lds{2} {1}load_monitor{3}", prefixed(prefix, names), prefix,
                        old_size, new_size),
            [form, &format](Lowering& lowering) { lower_load(lowering, form, format); });
  }
  for (const DataFormat& format : store_formats())
    set.add(prefixed(prefix, format.names), [form, &format](Lowering& lowering) {
      locate(lowering, form, 0, {AccessKind::write, format.element.bytes});
      store_register(lowering, lowering.operand(1), format);
    });
  for (const Atomic& atomic : all_atomics())
    if (form != Form::scratch)
      set.add(prefixed(prefix + "atomic_", atomic.names),
              [form, &atomic](Lowering& lowering) { lower_atomic(lowering, form, atomic); });
}

}  // namespace

void add_flat_memory(InstructionSet& set) {
  add_segment(set, "flat_", Form::flat);
  add_segment(set, "global_", Form::global);
  add_segment(set, "scratch_", Form::scratch);
  set.add("global_load_dword_addtid global_load_addtid_b32", [](Lowering& lowering) {
    locate_by_lane(lowering, AccessKind::read);
    emit_load(lowering, lowering.write_rows(lowering.operand(0), 1), {4});
  });
  set.add("global_store_dword_addtid global_store_addtid_b32", [](Lowering& lowering) {
    locate_by_lane(lowering, AccessKind::write);
    lowering.effects().stored[0] = range_of(lowering.operand(0));
    emit_store(lowering, lowering.read_rows(lowering.operand(0), 1), {4});
  });
}

}  // namespace wavecheck::wave
