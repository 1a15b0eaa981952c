// Buffers, without the instructions that convert formats.
#include "model/wave/access/atomic.hpp"
#include "model/wave/access/data_format.hpp"
#include "model/wave/access/declare.hpp"
#include "model/wave/access/locate.hpp"
#include "model/wave/lowering/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

// The last three operands are the vector address, the resource and the scalar offset.
void locate(Lowering& lowering, AccessShape shape) {
  const std::size_t first = lowering.operand_count() - 3;
  BufferAddresses addresses{
      .resource = lowering.read_slots(lowering.operand(first + 1), 4),
      .scalar_offset = lowering.read_scalar(lowering.operand(first + 2), Type::u32),
      .offset = static_cast<u32>(lowering.number("offset"))};
  const u32 indexes = lowering.flag("idxen") ? 1 : 0;
  const u32 offsets = lowering.flag("offen") ? 1 : 0;
  if (indexes + offsets != 0) {
    const Row rows = lowering.read_rows(lowering.operand(first), indexes + offsets);
    if (indexes != 0) addresses.index = rows;
    if (offsets != 0) addresses.offset_row = static_cast<Row>(rows + indexes);
  }
  emit_locate(lowering, addresses, shape);
}

void lower_load(Lowering& lowering, const DataFormat& format) {
  locate(lowering, {AccessKind::read, format.element.bytes});
  if (lowering.flag("lds"))
    load_to_lds(lowering, format, lowering.number("offset"));
  else
    load_register(lowering, lowering.operand(0), format);
}

void lower_atomic(Lowering& lowering, const Atomic& atomic) {
  const bool returns = asks_for_old_value(lowering);
  const u32 dwords = atomic.bytes / 4;
  locate(lowering, {AccessKind::atomic, atomic.bytes});
  const Row data = lowering.read_rows(lowering.operand(0), dwords * atomic.operands);
  emit_atomic(
      lowering, atomic, data, static_cast<Row>(data + dwords),
      returns ? std::optional(lowering.write_rows(lowering.operand(0), dwords)) : std::nullopt);
}

}  // namespace

void add_buffer_memory(InstructionSet& set) {
  for (const DataFormat& format : load_formats())
    set.add(prefixed("buffer_", format.names),
            [&format](Lowering& lowering) { lower_load(lowering, format); });
  for (const DataFormat& format : store_formats())
    set.add(prefixed("buffer_", format.names), [&format](Lowering& lowering) {
      locate(lowering, {AccessKind::write, format.element.bytes});
      store_register(lowering, lowering.operand(0), format);
    });
  for (const Atomic& atomic : all_atomics())
    set.add(prefixed("buffer_atomic_", atomic.names),
            [&atomic](Lowering& lowering) { lower_atomic(lowering, atomic); });
}

}  // namespace wavecheck::wave
