// LDS instructions. Those that only move data between lanes are in cross_lane.cpp.
#include <fmt/core.h>

#include "model/wave/access/atomic.hpp"
#include "model/wave/access/data_format.hpp"
#include "model/wave/access/locate.hpp"
#include "model/wave/alu/lane_function.hpp"
#include "model/wave/alu/permute.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/lowering/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

void locate(Lowering& lowering, Row address, i64 offset, AccessShape shape) {
  emit_locate(lowering, Addresses{.form = Addresses::Form::lds, .low = address, .offset = offset},
              shape);
}

void locate(Lowering& lowering, const isa::Operand& address, AccessShape shape) {
  locate(lowering, lowering.read_rows(address, 1), lowering.number("offset"), shape);
}

// Two elements, at offsets that count in `unit` bytes.
struct TwoElements {
  Element element;
  i64 unit;

  void locate_one(Lowering& lowering, Row address, u32 which, AccessKind kind) const {
    locate(lowering, address, unit * lowering.number(which == 0 ? "offset0" : "offset1"),
           {kind, element.bytes});
  }
};

void lower_read2(Lowering& lowering, TwoElements two) {
  const u32 dwords = two.element.dwords();
  const Row dst = lowering.write_rows(lowering.operand(0), 2 * dwords);
  Row address = lowering.read_rows(lowering.operand(1), 1);
  if (address >= dst && address < dst + dwords) {
    const Row copy = lowering.temporary_rows();
    copy_rows(lowering, copy, address);
    address = copy;
  }
  for (u32 i = 0; i < 2; ++i) {
    two.locate_one(lowering, address, i, AccessKind::read);
    emit_load(lowering, static_cast<Row>(dst + i * dwords), two.element);
  }
}

void lower_write2(Lowering& lowering, TwoElements two) {
  const Row address = lowering.read_rows(lowering.operand(0), 1);
  for (u32 i = 0; i < 2; ++i) {
    two.locate_one(lowering, address, i, AccessKind::write);
    lowering.effects().stored[i] = range_of(lowering.operand(1 + i));
    emit_store(lowering, lowering.read_rows(lowering.operand(1 + i), two.element.dwords()),
               two.element);
  }
}

void lower_exchange2(Lowering& lowering, TwoElements two) {
  const Atomic& swap = lds_atomic(two.element.bytes == 4 ? "wrxchg_b32" : "wrxchg_b64");
  const u32 dwords = two.element.dwords();
  const Row old = lowering.temporary_rows(2 * dwords);
  const Row address = lowering.read_rows(lowering.operand(1), 1);
  for (u32 i = 0; i < 2; ++i) {
    two.locate_one(lowering, address, i, AccessKind::atomic);
    emit_atomic(lowering, swap, lowering.read_rows(lowering.operand(2 + i), dwords), kZeroRow,
                static_cast<Row>(old + i * dwords));
  }
  copy_rows(lowering, lowering.write_rows(lowering.operand(0), 2 * dwords), old, 2 * dwords);
}

void add_two_element_forms(InstructionSet& set) {
  for (const u32 bytes : {4U, 8U}) {
    for (const bool strided : {false, true}) {
      const TwoElements two{{bytes}, i64{bytes} * (strided ? 64 : 1)};
      const char* stride = strided ? "st64" : "";
      const char* later_stride = strided ? "_stride64" : "";
      const u32 bits = 8 * bytes;
      set.add(fmt::format("ds_read2{0}_b{2} ds_load_2addr{1}_b{2}", stride, later_stride, bits),
              [two](Lowering& lowering) { lower_read2(lowering, two); });
      set.add(fmt::format("ds_write2{0}_b{2} ds_store_2addr{1}_b{2}", stride, later_stride, bits),
              [two](Lowering& lowering) { lower_write2(lowering, two); });
      set.add(fmt::format("ds_wrxchg2{0}_rtn_b{2} ds_storexchg_2addr{1}_rtn_b{2}", stride,
                          later_stride, bits),
              [two](Lowering& lowering) { lower_exchange2(lowering, two); });
    }
  }
}

void lower_atomic(Lowering& lowering, const Atomic& atomic, bool returns) {
  const std::size_t address = returns ? 1 : 0;
  const u32 dwords = atomic.bytes / 4;
  locate(lowering, lowering.operand(address), {AccessKind::atomic, atomic.bytes});
  emit_atomic(
      lowering, atomic, lowering.read_rows(lowering.operand(address + 1), dwords),
      lowering.read_rows(lowering.operand(address + atomic.operands), dwords),
      returns ? std::optional(lowering.write_rows(lowering.operand(0), dwords)) : std::nullopt);
}

// Puts "_rtn" before the type in each name.
std::string returning(std::string names) {
  for (std::size_t end = names.rfind(' '); end != std::string::npos;) {
    const std::size_t type = names.rfind('_', end);
    names.insert(type, "_rtn");
    end = names.rfind(' ', type);
  }
  return names;
}

// A dword for each lane, from the low bits of M0.
void locate_by_lane(Lowering& lowering, AccessKind kind) {
  static constexpr Function kAddress = lane_function(
      [](u32 m0, u32 lane, Constants mask) { return (m0 & u32(mask.first)) + 4 * lane; }, carry());
  const Row m0 = broadcast(lowering, {lowering.read_slots(kM0, 1)});
  locate(
      lowering,
      compute(lowering, kAddress, {m0, kLaneRow}, {std::bit_ceil(lowering.target().lds_bytes) - 1}),
      lowering.number("offset"), {kind, 4});
}

// One update of a counter, by the number of active lanes. All of them get its old value.
InstructionSet::Lower counter_update(const Atomic& atomic) {
  return [&atomic](Lowering& lowering) {
    static constexpr Function kCount =
        scalar_function([](u64 lanes) { return std::popcount(lanes); });
    const Slot scalar = lowering.temporary_slots();
    move_scalar(lowering, scalar, {}, 2);
    move_scalar(lowering, scalar, {kExec}, lowering.mask_dwords());
    compute_scalar(lowering, kCount, scalar, std::array{ScalarSource{scalar}});
    in_first_lane(lowering, [&] {
      const Row value = broadcast(lowering, {scalar});
      locate_by_lane(lowering, AccessKind::atomic);
      emit_atomic(lowering, atomic, value, kZeroRow, value);
      read_lane_into(lowering, scalar, value, ScalarSource{});
    });
    broadcast_into(lowering, lowering.write_rows(lowering.operand(0), 1), {scalar}, 1);
  };
}

}  // namespace

void add_data_share(InstructionSet& set) {
  for (const DataFormat& format : load_formats())
    set.add(prefixed("ds_", format.lds_names), [&format](Lowering& lowering) {
      locate(lowering, lowering.operand(1), {AccessKind::read, format.element.bytes});
      load_register(lowering, lowering.operand(0), format);
    });
  for (const DataFormat& format : store_formats())
    set.add(prefixed("ds_", format.lds_names), [&format](Lowering& lowering) {
      locate(lowering, lowering.operand(0), {AccessKind::write, format.element.bytes});
      store_register(lowering, lowering.operand(1), format);
    });
  add_two_element_forms(set);

  for (const Atomic& atomic : all_atomics()) {
    const std::string names = prefixed("ds_", atomic.lds_names);
    set.add(names, [&atomic](Lowering& lowering) { lower_atomic(lowering, atomic, false); });
    set.add(returning(names),
            [&atomic](Lowering& lowering) { lower_atomic(lowering, atomic, true); });
  }

  set.add("ds_append", counter_update(lds_atomic("add_u32")));
  set.add("ds_consume", counter_update(lds_atomic("sub_u32")));
  set.add("ds_read_addtid_b32 ds_load_addtid_b32", [](Lowering& lowering) {
    lowering.effects().reads_m0_early = true;
    locate_by_lane(lowering, AccessKind::read);
    emit_load(lowering, lowering.write_rows(lowering.operand(0), 1), {4});
  });
  set.add("ds_write_addtid_b32 ds_store_addtid_b32", [](Lowering& lowering) {
    lowering.effects().reads_m0_early = true;
    locate_by_lane(lowering, AccessKind::write);
    lowering.effects().stored[0] = range_of(lowering.operand(0));
    emit_store(lowering, lowering.read_rows(lowering.operand(0), 1), {4});
  });
}

}  // namespace wavecheck::wave
