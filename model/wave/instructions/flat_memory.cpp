// FLAT, GLOBAL and SCRATCH.
#include <fmt/core.h>

#include "model/wave/memory/atomic.hpp"
#include "model/wave/memory/data_format.hpp"
#include "model/wave/memory/locate.hpp"
#include "model/wave/translate/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

using Form = Addresses::Form;

// The vector address is operand `index`, and the scalar one, if the form has it, the last.
void locate(Lowering& lowering, Form form, std::size_t index, AccessShape shape) {
  Addresses addresses{.form = form, .offset = lowering.number("offset")};
  const isa::Operand& scalar = lowering.operand(lowering.operand_count() - 1);
  if (form != Form::flat && scalar.text != "off")
    addresses.scalar = lowering.read_slots(scalar, form == Form::global ? 2 : 1);
  if (const isa::Operand& vector = lowering.operand(index); vector.text != "off") {
    addresses.low = lowering.read_rows(vector, vector.count);
    if (vector.count == 2) addresses.high = addresses.low + 1;
  }
  emit_locate(lowering, addresses, shape);
}

void lower_atomic(Lowering& lowering, Form form, const Atomic& atomic) {
  const bool returns = cache_policy(lowering).returns;
  const std::size_t address = returns ? 1 : 0;
  const u32 dwords = atomic.bytes / 4;
  locate(lowering, form, address, {AccessKind::atomic, atomic.bytes});
  if (returns) emit_poll(lowering);
  const Row data = lowering.read_rows(lowering.operand(address + 1), dwords * atomic.operands);
  emit_atomic(
      lowering, atomic, data, static_cast<Row>(data + dwords),
      returns ? std::optional(lowering.write_rows(lowering.operand(0), dwords)) : std::nullopt);
}

void add_segment(InstructionSet& set, const std::string& prefix, Form form) {
  for (const DataFormat& format : load_formats()) {
    const AccessShape shape{AccessKind::read, format.element.bytes};
    const std::string_view size = format.name.substr(std::string_view("load").size());
    set.add(
        fmt::format("{0}load{1} {0}load_lds{1}", prefix, size), [=, &format](Lowering& lowering) {
          // gfx90a says so with a modifier, and later targets in the mnemonic.
          const bool to_lds = lowering.flag("lds") ||
                              lowering.instruction().mnemonic.find("_lds_") != std::string::npos;
          locate(lowering, form, to_lds ? 0 : 1, shape);
          if (cache_policy(lowering).coherent && form != Form::scratch) emit_poll(lowering);
          if (to_lds)
            load_to_lds(lowering, format, lowering.number("offset"));
          else
            load_register(lowering, lowering.operand(0), format);
        });
  }
  for (const DataFormat& format : store_formats())
    set.add(prefix + std::string(format.name), [form, &format](Lowering& lowering) {
      cache_policy(lowering);
      locate(lowering, form, 0, {AccessKind::write, format.element.bytes});
      store_register(lowering, lowering.operand(1), format);
    });
  for (const Atomic& atomic : all_atomics())
    if (!atomic.name.empty() && form != Form::scratch)
      set.add(prefix + "atomic_" + std::string(atomic.name),
              [form, &atomic](Lowering& lowering) { lower_atomic(lowering, form, atomic); });
}

}  // namespace

void add_flat_memory(InstructionSet& set) {
  add_segment(set, "flat_", Form::flat);
  add_segment(set, "global_", Form::global);
  add_segment(set, "scratch_", Form::scratch);
}

}  // namespace wavecheck::wave
