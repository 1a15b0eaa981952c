// SMEM. Stores and atomics are rare, so they borrow lane 0 and the steps of vector memory.
#include "model/wave/alu/permute.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/memory/atomic.hpp"
#include "model/wave/memory/locate.hpp"
#include "model/wave/memory/transfer.hpp"
#include "model/wave/translate/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

void locate(Lowering& lowering, AccessShape shape) {
  const bool is_resource = lowering.instruction().mnemonic.starts_with("s_buffer");
  ScalarAddress address{.base = lowering.read_slots(lowering.operand(1), is_resource ? 4 : 2),
                        .is_resource = is_resource,
                        .offset = lowering.number("offset")};
  if (const isa::Operand& offset = lowering.operand(2); offset.kind == isa::Operand::Kind::integer)
    address.offset += offset.integer;
  else
    address.scalar_offset = lowering.read_slots(offset, 1);
  emit_locate(lowering, address, shape);
}

u32 data_dwords(const Lowering& lowering) {
  const isa::Operand& data = lowering.operand(0);
  if (data.count == 0) not_modelled("the operand " + data.text);
  return data.count;
}

void lower_load(Lowering& lowering) {
  const u32 dwords = data_dwords(lowering);
  locate(lowering, {AccessKind::read, 4 * dwords});
  if (lowering.flag("glc")) emit_poll(lowering);
  emit_scalar_load(lowering, lowering.write_slots(lowering.operand(0), dwords), dwords);
}

// Calls `emit` with the rows of the data, while lane 0 alone is active.
template <class Emit>
void in_first_lane(Lowering& lowering, Emit emit) {
  const u32 dwords = data_dwords(lowering);
  const Slot data = lowering.read_slots(lowering.operand(0), dwords);
  const Row rows = lowering.temporary_rows(dwords);
  for (u32 i = 0; i < dwords; ++i)
    write_lane_from(lowering, static_cast<Row>(rows + i), {static_cast<Slot>(data + i)}, {});
  const Slot saved_exec = lowering.temporary_slots();
  move_scalar(lowering, saved_exec, {kExec}, 2);
  move_scalar(lowering, kExec, {.constant = 1}, 2);
  emit(rows);
  move_scalar(lowering, kExec, {saved_exec}, 2);
}

void lower_store(Lowering& lowering) {
  const Element element{4 * data_dwords(lowering)};
  lowering.accept({"glc"});
  in_first_lane(lowering, [&](Row data) {
    locate(lowering, {AccessKind::write, element.bytes});
    emit_store(lowering, data, element);
  });
}

void lower_atomic(Lowering& lowering, const Atomic& atomic) {
  const u32 dwords = atomic.bytes / 4;
  const Row old = lowering.temporary_rows(dwords);
  const bool returns = lowering.flag("glc");
  in_first_lane(lowering, [&](Row data) {
    locate(lowering, {AccessKind::atomic, atomic.bytes});
    if (returns) emit_poll(lowering);
    emit_atomic(lowering, atomic, data, static_cast<Row>(data + dwords), old);
  });
  for (u32 i = 0; returns && i < dwords; ++i)
    read_lane_into(lowering,
                   static_cast<Slot>(lowering.write_slots(lowering.operand(0), dwords) + i),
                   static_cast<Row>(old + i), ScalarSource{});
}

}  // namespace

void add_scalar_memory(InstructionSet& set) {
  for (const std::string prefix : {"s_load_dword", "s_buffer_load_dword"})
    for (const char* count : {"", "x2", "x4", "x8", "x16"}) set.add(prefix + count, lower_load);
  set.add("s_store_dword s_store_dwordx2 s_store_dwordx4", lower_store);
  for (const Atomic& atomic : all_atomics())
    if (!atomic.name.empty())
      set.add("s_atomic_" + std::string(atomic.name),
              [&atomic](Lowering& lowering) { lower_atomic(lowering, atomic); });
}

}  // namespace wavecheck::wave
