// Packed math runs the plain instruction twice.
#include <algorithm>

#include "model/wave/alu/vector_op.hpp"

namespace wavecheck::wave {
namespace {

// Which half of each source feeds one half of the result, and which are negated.
struct HalfControl {
  u32 select;
  u32 negate;
  u32 always_high;  // the sources whose high half feeds both
};

Sources sources_of(Lowering& lowering, const VectorOp& op, HalfControl control) {
  Sources sources{};
  const u32 count = op.function.source_count();
  for (u32 i = 0; i < count; ++i) {
    const Type type = op.function.sources[i];
    const bool accumulator = op.traits.accumulates && i + 1 == count;
    const isa::Operand& operand = lowering.operand(accumulator ? 0 : i + 1);
    const u32 high = control.select >> i & 1;
    if (bits_of(type) == 32) {
      sources[i] = packed_dword(lowering, operand, type, high);
    } else {
      sources[i] = operand_rows(lowering, operand, type);
      const bool repeats =
          (op.traits.accumulates && lowering.target().packed_fmac_repeats_constants &&
           operand.kind == isa::Operand::Kind::real) ||
          reads_high_constant(lowering, operand, type, (control.always_high >> i & 1) != 0);
      if (high != 0 && !repeats) sources[i] = extract(lowering, sources[i], kHighHalf);
    }
    sources[i] = change_sign(lowering, sources[i], type, false, (control.negate >> i & 1) != 0);
  }
  return sources;
}

}  // namespace

// A constant of packed 32-bit math fills the low register of the pair only, before gfx1250.
Row packed_dword(Lowering& lowering, const isa::Operand& operand, Type type, u32 high) {
  if (operand.is_vector()) return static_cast<Row>(lowering.read_rows(operand, 2) + high);
  if (lowering.target().packed_math_repeats_scalars()) return operand_rows(lowering, operand, type);
  if (operand.kind == isa::Operand::Kind::scalar)
    return broadcast(lowering, {static_cast<Slot>(lowering.read_slots(operand, 2) + high)});
  return high != 0 ? kZeroRow : broadcast(lowering, lowering.read_scalar(operand, type));
}

void lower_packed(Lowering& lowering, const VectorOp& op) {
  if (lowering.mode().indexes_registers()) not_modelled("packed math on indexed registers");
  const u32 for_low = lowering.bit_list("op_sel");
  const u32 for_high = lowering.bit_list("op_sel_hi", 0b111);
  const Sources low =
      sources_of(lowering, op, {for_low, lowering.bit_list("neg_lo"), for_low & for_high});
  const Sources high =
      sources_of(lowering, op, {for_high, lowering.bit_list("neg_hi"), for_low & for_high});

  if (bits_of(op.function.result) == 16) {
    const Row halves = lowering.temporary_rows(2);
    compute_under_mode(lowering, halves, op, low);
    compute_under_mode(lowering, halves + 1, op, high);
    insert(lowering, lowering.write_rows(lowering.operand(0), 1), halves + 1, kHighHalf, halves);
    return;
  }

  // Neither half may overwrite what the other has yet to read.
  const Row dst = lowering.write_rows(lowering.operand(0), 2);
  const auto reads = [](const Sources& sources, int row) {
    return std::ranges::count(sources, row) != 0;
  };
  if (!reads(high, dst)) {
    compute_under_mode(lowering, dst, op, low);
    compute_under_mode(lowering, dst + 1, op, high);
    return;
  }
  const Row result = reads(low, dst + 1) ? lowering.temporary_rows() : dst + 1;
  compute_under_mode(lowering, result, op, high);
  compute_under_mode(lowering, dst, op, low);
  if (result != dst + 1) copy_rows(lowering, dst + 1, result);
}

}  // namespace wavecheck::wave
