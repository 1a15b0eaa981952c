// Hands the registers of a matrix instruction to its MatrixUnit.
#include <algorithm>

#include "model/wave/alu/marks/product_marks.hpp"
#include "model/wave/alu/rows.hpp"
#include "model/wave/alu/wide_function.hpp"
#include "model/wave/lowering/instruction_set.hpp"
#include "model/wave/matrix/matrix_unit.hpp"
#include "model/wave/matrix/wmma_overlap.hpp"
#include "model/wave/state/wave.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

// In the order of the assembly, but that a sparse instruction has its indices in C's place.
enum OperandIndex : std::size_t { d, a, b, c, scale_a, scale_b, indices, operand_count };

struct Product {
  std::shared_ptr<const MatrixUnit> unit;
  std::array<RowRange, operand_count> rows;
  std::vector<FloatRows> floats;  // from D to the scales, if NaNs and infinities are followed

  template <class Locate>
  [[nodiscard]] MatrixRegisters registers(Wave& wave, Locate at) const {
    return {
        at(a),      at(b), at(c), at(d), at(scale_a), at(scale_b), wave.row(rows[indices].first),
        at(indices)};
  }
  [[nodiscard]] MatrixRegisters registers(Wave& wave) const {
    return registers(wave, [&](std::size_t i) { return wave.row(rows[i].first); });
  }
};

const Step* multiply(Wave& wave, const Step* step) {
  const auto& product = step->payload<Product>();
  product.unit->multiply(product.registers(wave));
  return step + 1;
}

const Step* multiply_and_mark(Wave& wave, const Step* step) {
  const auto& product = step->payload<Product>();
  const RowRange result = product.rows[d];
  if (product.unit->multiply_if_moderate(product.registers(wave))) {
    wave.shadow->floats.clear(result.first, result.count, wave.all_lanes);
    return step + 1;
  }

  // The result is staged, since its marks depend on the sources that it may overwrite.
  u32* const dst = wave.row(result.first);
  alignas(64) u32 staged[kMostWideRows * kMaxLanes];
  if (product.unit->facts().keeps_half) std::copy_n(dst, result.count * kMaxLanes, staged);
  product.unit->multiply(product.registers(
      wave, [&](std::size_t i) { return i == d ? staged : wave.row(product.rows[i].first); }));
  if (has_invalid_floats(wave, product.floats[d], staged)) {
    const auto spread = [&](std::span<u32* const> sources, u32* reached) {
      product.unit->propagate_undefined(product.registers(wave, [&](std::size_t i) {
        return i == d ? reached : i == indices ? wave.row(kZeroRow) : sources[i - a];
      }));
    };
    mark_product(wave, step, std::span(product.floats).subspan(a), product.floats[d], staged,
                 spread);
  } else {
    wave.shadow->floats.clear(result.first, result.count, wave.all_lanes);
  }
  std::copy_n(staged, result.count * kMaxLanes, dst);
  return step + 1;
}

const Step* track_product(Wave& wave, const Step* step) {
  const auto& product = step[1].payload<Product>();
  Shadow& shadow = *wave.shadow;
  LaneMask tainted = 0;
  for (std::size_t i = a; i < operand_count; ++i)
    tainted |= shadow.tainted(product.rows[i].first, product.rows[i].count);
  const RowRange result = product.rows[d];
  if (product.floats.empty()) shadow.floats.clear(result.first, result.count, wave.all_lanes);
  if (product.unit->facts().keeps_half) tainted |= shadow.tainted(result.first, result.count);
  if ((tainted & wave.all_lanes) == 0) {
    shadow.define(result.first, result.count, wave.all_lanes);
    return step + 1;
  }

  std::vector<ShadowRows> bits;
  bits.reserve(operand_count);
  for (const RowRange rows : product.rows) bits.emplace_back(shadow, rows);
  product.unit->propagate_undefined(
      product.registers(wave, [&](std::size_t i) { return bits[i].data(); }));
  bits[d].store(
      shadow, wave.all_lanes,
      origin_of_result(wave, step, std::span(product.rows).subspan(a), result, wave.all_lanes));
  return step + 1;
}

// AMD asks for equal copies of A and B in each 16 lanes, and does not say what happens
// otherwise. So the run then names the instruction as approximate.
const Step* compare_copies(Wave& wave, const Step* step) {
  constexpr u32 kCopyLanes = 16;
  const auto& product = step->payload<Product>();
  u32 difference = 0;
  for (const RowRange rows : {product.rows[a], product.rows[b]})
    for (u32 row = 0; row < rows.count; ++row) {
      const u32* const words = wave.row(rows.first) + row * kMaxLanes;
      for (u32 lane = kCopyLanes; lane < wave.lane_count; ++lane)
        difference |= words[lane] ^ words[lane - kCopyLanes];
    }
  if (difference != 0) wave.worker->approximate.insert(step->operation->instruction.mnemonic);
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
    if (Shadow* shadow = wave.shadow) {
      shadow->set(dst, wave.all_lanes, shadow->scalar_taint(step->src[0] + part));
      shadow->floats.set(dst, wave.all_lanes, shadow->floats.scalar(step->src[0] + part));
    }
  }
  return step + 1;
}

RowRange filled_rows(Lowering& lowering, ScalarSource value, u32 dwords, u32 count) {
  const RowRange rows{lowering.temporary_rows(count), count};
  lowering.emit({.run = fill_all_lanes,
                 .dst = rows.first,
                 .carry = static_cast<u16>(count),
                 .src = {value.slot},
                 .constant = {value.constant, dwords}});
  return rows;
}

RowRange register_rows(Lowering& lowering, const isa::Operand& operand) {
  return {lowering.read_rows(operand, operand.count), operand.count};
}

// A constant is every element's value.
RowRange addend_rows(Lowering& lowering, const MatrixUnit::Facts& facts) {
  const isa::Operand& operand = lowering.operand(facts.sparse ? d : c);
  if (operand.is_vector()) return register_rows(lowering, operand);
  const Type type = facts.c == number::kFp64   ? Type::f64
                    : facts.c == number::kFp16 ? Type::f16
                    : facts.c == number::kBf16 ? Type::bf16
                                               : Type::f32;
  ScalarSource value = lowering.read_scalar(operand, type);
  if (bits_of(type) == 16) value.constant = (value.constant & 0xffff) * 0x10001;
  return filled_rows(lowering, value, dwords_of(type), facts.c_registers);
}

// Only gfx1250 takes a scalar, and its constant 0 stands for a scale of one.
RowRange scale_rows(Lowering& lowering, const isa::Operand& operand, const ScaleModifiers& scale) {
  using enum isa::Operand::Kind;
  if (operand.is_vector()) return register_rows(lowering, operand);
  if (!scale.uniform || operand.kind == real) not_modelled("the scale " + operand.text);
  ScalarSource value = lowering.read_scalar(operand, Type::u32);
  if (operand.kind == integer && operand.integer == 0) {
    if (scale.format != 0) not_modelled("the constant 0 as a scale of this format");
    value.constant = 127;
  }
  return filled_rows(lowering, value, 1, 1);
}

MatrixModifiers mfma_modifiers(Lowering& lowering) {
  const auto field = [&](std::string_view name) { return static_cast<u32>(lowering.number(name)); };
  const u32 low = lowering.bit_list("op_sel");
  const u32 high = lowering.bit_list("op_sel_hi");
  return {.cbsz = field("cbsz"),
          .abid = field("abid"),
          .blgp = field("blgp"),
          .neg = lowering.bit_list("neg"),
          .scale_a = {.select = (low & 1) + 2 * (high & 1)},
          .scale_b = {.select = (low >> 1 & 1) + (high & 2)}};
}

// Here `abid` chooses the set of indices, unless `cbsz` is set.
MatrixModifiers smfmac_modifiers(Lowering& lowering) {
  const auto abid = static_cast<u32>(lowering.number("abid"));
  return {.index_key = lowering.number("cbsz") == 0 ? abid : 0};
}

// Which of the endings the modifier's value has; the first if there is no such modifier.
u32 choice(Lowering& lowering, const std::string& name,
           std::initializer_list<std::string_view> endings) {
  const isa::Modifier* modifier = lowering.modifier(name);
  if (modifier == nullptr) return 0;
  const auto* const found = std::ranges::find_if(
      endings, [&](std::string_view ending) { return modifier->text.ends_with(ending); });
  if (found == endings.end()) not_modelled(name + ":" + modifier->text);
  return static_cast<u32>(found - endings.begin());
}

MatrixModifiers wmma_modifiers(Lowering& lowering) {
  const auto format = [&](const std::string& matrix) {
    return choice(lowering, matrix + "_fmt", {"FP8", "BF8", "FP6", "BF6", "FP4"});
  };
  const auto scale = [&](const std::string& matrix, OperandIndex index) {
    return ScaleModifiers{
        .select = choice(lowering, matrix + "_scale", {"ROW0", "ROW1"}),
        .format = choice(lowering, matrix + "_scale_fmt", {"E8", "E5M3", "E4M3"}),
        .uniform = index < lowering.operand_count() && !lowering.operand(index).is_vector()};
  };
  // Hints that another instruction has the same matrix, and a field that a WMMA does not use.
  lowering.accept({"matrix_a_reuse", "matrix_b_reuse", "op_sel_hi"});
  const u32 op_sel = lowering.bit_list("op_sel");
  if ((op_sel & 3) != 0) not_modelled("op_sel on A or B");
  return {.cbsz = format("matrix_a"),
          .blgp = format("matrix_b"),
          .neg = lowering.bit_list("neg_lo"),
          .neg_hi = lowering.bit_list("neg_hi"),
          .scale_a = scale("matrix_a", scale_a),
          .scale_b = scale("matrix_b", scale_b),
          .clamp = lowering.flag("clamp"),
          .high_half = op_sel != 0,
          .index_key = static_cast<u32>(lowering.number("index_key"))};
}

void declare_product(Lowering& lowering, const MatrixUnit::Facts& facts) {
  Effects& effects = lowering.effects();
  effects.pipeline = facts.pipeline;
  effects.passes = facts.passes;
  effects.accumulator = range_of(lowering.operand(facts.sparse ? d : c));
  std::size_t count = 0;
  for (const std::size_t i : {a, b, scale_a, scale_b})
    if (i < lowering.operand_count()) effects.factors[count++] = range_of(lowering.operand(i));
  if (facts.sparse) effects.factors[count] = range_of(lowering.operand(c));
}

void lower_matrix(Lowering& lowering, const MatrixModifiers& modifiers) {
  Product product{MatrixUnit::make(lowering.target(), lowering.instruction().mnemonic, modifiers,
                                   lowering.level(), lowering.wave_size())};
  if (!product.unit) not_modelled("this instruction");
  const MatrixUnit::Facts& facts = product.unit->facts();
  if (lowering.mode().indexes_registers()) not_modelled("a matrix product on indexed registers");
  if (facts.d == number::kFp16 && lowering.mode().saturates_small_floats())
    not_modelled("a 16-bit result under MODE.FP16_OVFL");
  if (const Fidelity fidelity = product.unit->fidelity();
      fidelity.level == Fidelity::Level::approximate)
    lowering.approximate(fidelity.note);

  declare_product(lowering, facts);
  lowering.effects().overlap =
      wmma_overlap(lowering.target(), lowering.instruction().mnemonic, modifiers);
  lowering.effects().is_scaled = lowering.operand_count() > scale_a;
  const isa::Operand& result = lowering.operand(d);
  product.rows[d] = {lowering.write_rows(result, result.count), result.count};
  for (const std::size_t i : {a, b}) product.rows[i] = register_rows(lowering, lowering.operand(i));
  product.rows[c] = addend_rows(lowering, facts);
  if (facts.keeps_half) register_rows(lowering, result);
  if (facts.sparse) product.rows[indices] = register_rows(lowering, lowering.operand(c));
  if (lowering.operand_count() > scale_b) {
    product.rows[scale_a] = scale_rows(lowering, lowering.operand(scale_a), modifiers.scale_a);
    product.rows[scale_b] = scale_rows(lowering, lowering.operand(scale_b), modifiers.scale_b);
  }
  if (product.rows[a].count < facts.a_registers || product.rows[b].count < facts.b_registers)
    not_modelled("an operand with too few registers for its format");

  if (lowering.needs().invalid_floats && facts.d.has_nan())
    for (const number::Format& format :
         {facts.d, facts.a, facts.b, facts.c, facts.scale_a, facts.scale_b})
      product.floats.push_back({product.rows[product.floats.size()], FloatCodes(format)});

  const Product* const kept = lowering.keep(std::move(product));
  if (facts.has_copies) lowering.emit({.run = compare_copies, .data = kept});
  lowering.track({.run = track_product});
  lowering.emit({.run = kept->floats.empty() ? multiply : multiply_and_mark, .data = kept});
}

}  // namespace

void add_matrix(InstructionSet& set) {
  set.add("v_mfma_*", [](Lowering& lowering) { lower_matrix(lowering, mfma_modifiers(lowering)); });
  set.add("v_smfmac_*",
          [](Lowering& lowering) { lower_matrix(lowering, smfmac_modifiers(lowering)); });
  set.add("v_wmma_* v_swmmac_*",
          [](Lowering& lowering) { lower_matrix(lowering, wmma_modifiers(lowering)); });
}

}  // namespace wavecheck::wave
