// SMEM. Stores and atomics are rare, so they borrow lane 0 and the steps of vector memory.
#include "model/wave/access/atomic.hpp"
#include "model/wave/access/data_format.hpp"
#include "model/wave/access/declare.hpp"
#include "model/wave/access/locate.hpp"
#include "model/wave/alu/permute.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/lowering/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

ScalarAddress address_of(Lowering& lowering, u32 bytes) {
  const bool is_resource = lowering.instruction().mnemonic.starts_with("s_buffer");
  ScalarAddress address{.base = lowering.read_slots(lowering.operand(1), is_resource ? 4 : 2),
                        .is_resource = is_resource,
                        .offset = lowering.number("offset")};
  if (const isa::Operand& offset = lowering.operand(2); offset.kind == isa::Operand::Kind::integer)
    address.offset += offset.integer;
  else if (offset.text != "null")
    address.scalar_offset = lowering.read_slots(offset, 1);
  if (lowering.flag("scale_offset")) address.scale = bytes;
  return address;
}

void locate(Lowering& lowering, AccessShape shape) {
  emit_locate(lowering, address_of(lowering, shape.bytes), shape);
}

u32 data_dwords(const Lowering& lowering) {
  const isa::Operand& data = lowering.operand(0);
  if (data.count == 0) not_modelled("the operand " + data.text);
  return data.count;
}

void lower_load(Lowering& lowering) {
  const u32 dwords = data_dwords(lowering);
  const Slot dst = lowering.write_slots(lowering.operand(0), dwords);
  emit_scalar_load(lowering, address_of(lowering, 4 * dwords), dst, 4 * dwords);
}

template <class T>
void lower_narrow_load(Lowering& lowering) {
  static constexpr Function kExtend =
      scalar_function([](u32 a) { return i32{static_cast<T>(a)}; }, bitwise());
  const Slot dst = lowering.write_slots(lowering.operand(0), 1);
  emit_scalar_load(lowering, address_of(lowering, sizeof(T)), dst, sizeof(T));
  compute_scalar(lowering, kExtend, dst, std::array{ScalarSource{dst}});
}

// Calls `emit` with the rows of the data, while lane 0 alone is active.
template <class Emit>
void with_data_in_first_lane(Lowering& lowering, Emit emit) {
  const u32 dwords = data_dwords(lowering);
  const Slot data = lowering.read_slots(lowering.operand(0), dwords);
  const Row rows = lowering.temporary_rows(dwords);
  for (u32 i = 0; i < dwords; ++i)
    write_lane_from(lowering, static_cast<Row>(rows + i), {static_cast<Slot>(data + i)}, {});
  in_first_lane(lowering, [&] { emit(rows); });
}

void lower_store(Lowering& lowering) {
  const Element element{4 * data_dwords(lowering)};
  with_data_in_first_lane(lowering, [&](Row data) {
    locate(lowering, {AccessKind::write, element.bytes});
    emit_store(lowering, data, element);
  });
}

void lower_atomic(Lowering& lowering, const Atomic& atomic) {
  const u32 dwords = atomic.bytes / 4;
  const Row old = lowering.temporary_rows(dwords);
  const bool returns = asks_for_old_value(lowering);
  with_data_in_first_lane(lowering, [&](Row data) {
    locate(lowering, {AccessKind::atomic, atomic.bytes});
    emit_atomic(lowering, atomic, data, static_cast<Row>(data + dwords),
                returns ? std::optional(old) : std::nullopt);
  });
  for (u32 i = 0; returns && i < dwords; ++i)
    read_lane_into(lowering,
                   static_cast<Slot>(lowering.write_slots(lowering.operand(0), dwords) + i),
                   static_cast<Row>(old + i), ScalarSource{});
}

}  // namespace

void add_scalar_memory(InstructionSet& set) {
  // These only warm the cache of address translations.
  set.add("s_atc_probe s_atc_probe_buffer", [](Lowering& lowering) {
    lowering.accept({"offset"});
    declare_counted(lowering, WaitQueue::scalar);
  });
  for (const char* prefix : {"s_load_", "s_buffer_load_"}) {
    set.add(prefixed(prefix, "dword dwordx2 dwordx4 dwordx8 dwordx16 b32 b64 b96 b128 b256 b512"),
            lower_load);
    set.add(prefixed(prefix, "u8"), lower_narrow_load<u8>);
    set.add(prefixed(prefix, "i8"), lower_narrow_load<i8>);
    set.add(prefixed(prefix, "u16"), lower_narrow_load<u16>);
    set.add(prefixed(prefix, "i16"), lower_narrow_load<i16>);
  }
  for (const char* prefix : {"s_store_", "s_buffer_store_"})
    set.add(prefixed(prefix, "dword dwordx2 dwordx4"), lower_store);
  for (const Atomic& atomic : all_atomics())
    set.add(prefixed("s_atomic_", atomic.names) + prefixed("s_buffer_atomic_", atomic.names),
            [&atomic](Lowering& lowering) { lower_atomic(lowering, atomic); });
}

}  // namespace wavecheck::wave
