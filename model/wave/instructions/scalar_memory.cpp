// SMEM loads.
#include "model/wave/memory/locate.hpp"
#include "model/wave/memory/transfer.hpp"
#include "model/wave/translate/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

void lower_load(Lowering& lowering) {
  const bool is_resource = lowering.instruction().mnemonic.starts_with("s_buffer");
  ScalarAddress address{.base = lowering.read_slots(lowering.operand(1), is_resource ? 4 : 2),
                        .is_resource = is_resource,
                        .offset = lowering.number("offset")};
  if (const isa::Operand& offset = lowering.operand(2); offset.kind == isa::Operand::Kind::integer)
    address.offset += offset.integer;
  else
    address.scalar_offset = lowering.read_slots(offset, 1);

  const u32 dwords = lowering.operand(0).count;
  if (dwords == 0) not_modelled("a load into " + lowering.operand(0).text);
  const Slot dst = lowering.write_slots(lowering.operand(0), dwords);
  emit_locate(lowering, address, {AccessKind::read, 4 * dwords});
  if (lowering.flag("glc")) emit_poll(lowering);
  emit_scalar_load(lowering, dst, dwords);
}

}  // namespace

void add_scalar_memory(InstructionSet& set) {
  for (const std::string prefix : {"s_load_dword", "s_buffer_load_dword"})
    for (const char* count : {"", "x2", "x4", "x8", "x16"}) set.add(prefix + count, lower_load);
}

}  // namespace wavecheck::wave
