// Hands the registers of a matrix instruction to its MatrixUnit.
#include <vector>

#include "model/wave/alu/rows.hpp"
#include "model/wave/matrix/matrix_unit.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave.hpp"
#include "model/wave/translate/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

struct Rows {
  Row first = kZeroRow;
  u32 count = 1;
};

enum OperandIndex : std::size_t { d, a, b, c, scale_a, scale_b, operand_count };

struct Product {
  std::shared_ptr<const MatrixUnit> unit;
  std::array<Rows, operand_count> rows;

  template <class Locate>
  [[nodiscard]] MatrixRegisters registers(Locate at) const {
    return {at(a), at(b), at(c), at(d), at(scale_a), at(scale_b)};
  }
};

const Step* multiply(Wave& wave, const Step* step) {
  const auto& product = step->payload<Product>();
  product.unit->multiply(
      product.registers([&](std::size_t i) { return wave.row(product.rows[i].first); }));
  return step + 1;
}

const Step* track_product(Wave& wave, const Step* step) {
  const auto& product = step[1].payload<Product>();
  Shadow& shadow = *wave.shadow;
  LaneMask tainted = 0;
  for (std::size_t i = a; i < operand_count; ++i)
    tainted |= shadow.tainted(product.rows[i].first, product.rows[i].count);
  const Rows result = product.rows[d];
  if ((tainted & wave.all_lanes) == 0) {
    shadow.define(result.first, result.count, wave.all_lanes);
    return step + 1;
  }

  struct alignas(64) Bits {
    std::array<u32, kMaxLanes> lanes;
  };
  std::array<std::vector<Bits>, operand_count> bits;
  for (std::size_t i = 0; i < operand_count; ++i) {
    bits[i].resize(product.rows[i].count);
    for (u32 row = 0; row < product.rows[i].count; ++row)
      for (u32 lane = 0; lane < kMaxLanes; ++lane)
        bits[i][row].lanes[lane] = shadow.bits(product.rows[i].first + row, lane);
  }
  product.unit->propagate_undefined(
      product.registers([&](std::size_t i) { return bits[i][0].lanes.data(); }));
  for (u32 row = 0; row < result.count; ++row)
    for (u32 lane = 0; lane < kMaxLanes; ++lane)
      shadow.set_bits(result.first + row, lane, bits[d][row].lanes[lane]);
  return step + 1;
}

// Matrix instructions ignore EXEC, so a scalar goes to every lane, and so does its definedness.
const Step* fill_all_lanes(Wave& wave, const Step* step) {
  const auto [constant, dwords] = step->constant;
  for (u32 row = 0; row < step->carry; ++row) {
    const auto part = static_cast<u32>(row % dwords);
    const auto dst = static_cast<Row>(step->dst + row);
    std::fill_n(wave.row(dst), kMaxLanes,
                wave.slots[step->src[0] + part] | static_cast<u32>(constant >> 32 * part));
    if (Shadow* shadow = wave.shadow)
      for (u32 lane = 0; lane < kMaxLanes; ++lane)
        shadow->set_bits(dst, lane, shadow->slots[step->src[0] + part]);
  }
  return step + 1;
}

Rows source_rows(Lowering& lowering, const isa::Operand& operand, Type type, u32 count) {
  if (operand.is_vector()) return {lowering.read_rows(operand, operand.count), operand.count};
  const ScalarSource value = lowering.read_scalar(operand, type);
  const Rows rows{lowering.temporary_rows(count), count};
  lowering.emit({.run = fill_all_lanes,
                 .dst = rows.first,
                 .carry = static_cast<u16>(count),
                 .src = {value.slot},
                 .constant = {value.constant, dwords_of(type)}});
  return rows;
}

void lower_matrix(Lowering& lowering) {
  const auto field = [&](std::string_view name) { return static_cast<u32>(lowering.number(name)); };
  const u32 low = lowering.bit_list("op_sel");
  const u32 high = lowering.bit_list("op_sel_hi");
  Product product{MatrixUnit::make(lowering.target(), lowering.instruction().mnemonic,
                                   {.cbsz = field("cbsz"),
                                    .abid = field("abid"),
                                    .blgp = field("blgp"),
                                    .neg = lowering.bit_list("neg"),
                                    .scale_byte_a = (low & 1) + 2 * (high & 1),
                                    .scale_byte_b = (low >> 1 & 1) + (high & 2)},
                                   lowering.level())};
  if (!product.unit) not_modelled("this instruction");
  if (lowering.mode().indexes_registers()) not_modelled("a matrix product on indexed registers");
  if (const Fidelity fidelity = product.unit->fidelity();
      fidelity.level == Fidelity::Level::approximate)
    lowering.approximate(fidelity.note);

  const isa::Operand& result = lowering.operand(d);
  product.rows[d] = {lowering.write_rows(result, result.count), result.count};
  for (const std::size_t i : {a, b})
    product.rows[i] = {lowering.read_rows(lowering.operand(i), lowering.operand(i).count),
                       lowering.operand(i).count};
  product.rows[c] =
      source_rows(lowering, lowering.operand(c),
                  product.unit->accumulator_bits() == 64 ? Type::f64 : Type::f32, result.count);
  for (std::size_t i = scale_a; i < std::min<std::size_t>(lowering.operand_count(), operand_count);
       ++i)
    product.rows[i] = source_rows(lowering, lowering.operand(i), Type::f32, 1);
  lowering.track({.run = track_product});
  lowering.emit({.run = multiply, .data = lowering.keep(std::move(product))});
}

}  // namespace

void add_matrix(InstructionSet& set) { set.add("v_mfma_*", lower_matrix); }

}  // namespace wavecheck::wave
