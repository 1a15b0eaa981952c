#include "model/wave/alu/vector_op.hpp"

#include <algorithm>

#include "model/isa/unprinted_modifiers.hpp"
#include "model/wave/alu/dpp.hpp"
#include "model/wave/alu/permute.hpp"
#include "model/wave/alu/scalar_function.hpp"

namespace wavecheck::wave {
namespace {

constexpr Field kWholeDword{0, 32};

// SDWA's "BYTE_2", "WORD_1" or "DWORD".
Field selected_field(Lowering& lowering, std::string_view name) {
  const isa::Modifier* select = lowering.modifier(name);
  if (select == nullptr || select->text == "DWORD") return kWholeDword;
  const u32 width = select->text.starts_with("BYTE_") ? 8 : 16;
  return {static_cast<u32>(select->text.back() - '0') * width, width};
}

Row fetch(Lowering& lowering, const isa::Operand& operand, u32 index, Type type) {
  const Row rows = operand_rows(lowering, operand, type);
  const bool indexed = lowering.mode().indexes_registers() && operand.is_vector();
  return indexed ? read_indexed(lowering, rows, dwords_of(type), index_of_operand(index)) : rows;
}

bool names_high_half(const isa::Operand& operand) {
  return operand.half == isa::Operand::Half::high;
}

Row modify(Lowering& lowering, Row rows, const isa::Operand& operand, u32 index, Type type) {
  if (type == Type::flag) return rows;
  if (index < 2) {
    const Field field = selected_field(lowering, index == 0 ? "src0_sel" : "src1_sel");
    if (field.width != 32) rows = extract(lowering, rows, field, operand.sext);
  }
  // The text may give a register's half both ways.
  const bool high = names_high_half(operand) ||
                    (bits_of(type) == 16 && (lowering.bit_list("op_sel") >> index & 1) != 0);
  if (!reads_high_constant(lowering, operand, type, high) && high)
    rows = extract(lowering, rows, kHighHalf);
  return change_sign(lowering, rows, type, operand.abs, operand.neg);
}

// Where in the destination register a result goes.
struct Placement {
  Field field = kWholeDword;
  bool keeps_rest = false;
  bool sign_extends = false;
};

Placement placement_of(Lowering& lowering, const VectorOp& op, u32 printed_sources) {
  if (const isa::Modifier* unused = lowering.modifier("dst_unused"))
    return {selected_field(lowering, "dst_sel"), unused->text == "UNUSED_PRESERVE",
            unused->text == "UNUSED_SEXT"};
  if (bits_of(op.function.result) != 16) return {};
  const isa::Operand& dst = lowering.operand(0);
  const bool high = dst.half == isa::Operand::Half::unnamed
                        ? (lowering.bit_list("op_sel") >> printed_sources & 1) != 0
                        : names_high_half(dst);
  if (high) return {kHighHalf, true};
  const bool keeps = op.traits.keeps_half || lowering.target().keeps_halves();
  return keeps ? Placement{kLowHalf, true} : Placement{};
}

// Returns the row of the carry.
Row compute_register(Lowering& lowering, const VectorOp& op, const Sources& sources,
                     Placement placement) {
  const isa::Operand& operand = lowering.operand(0);
  const u32 dwords = dwords_of(op.function.result);
  const Row target = lowering.write_rows(operand, dwords);
  const bool indexed = lowering.mode().indexes_registers();
  const Row dst = indexed ? read_indexed(lowering, target, dwords, kIndexedDestination) : target;
  const bool partial = placement.field.width != 32;
  const bool is_sdwa = lowering.instruction().extension == isa::Instruction::Extension::sdwa;
  lowering.effects().moves_result = is_sdwa ? partial : placement.field.offset != 0;
  Row result = partial ? lowering.temporary_rows(dwords) : dst;
  const Row carry = compute_under_mode(lowering, result, op, sources);
  if (partial) {
    Field field = placement.field;
    if (placement.sign_extends) {
      result = extract(lowering, result, {0, field.width}, true);
      field.width = 32 - field.offset;
    }
    if (placement.keeps_rest) lowering.read_rows(operand, 1);
    insert(lowering, dst, result, field, placement.keeps_rest ? dst : kZeroRow);
  }
  if (indexed) write_indexed(lowering, target, dwords, dst, kIndexedDestination);
  return carry;
}

// The caller has made lane 0 the only active one.
void compute_scalar_register(Lowering& lowering, const VectorOp& op, const Sources& sources) {
  const Row result = lowering.temporary_rows();
  compute_under_mode(lowering, result, op, sources);
  read_lane_into(lowering, lowering.write_slots(lowering.operand(0), 1), result, ScalarSource{});
}

void compute_comparison(Lowering& lowering, const VectorOp& op, Sources sources,
                        bool names_result) {
  if (op.traits.swapped) std::swap(sources[0], sources[1]);
  const Row flags = lowering.temporary_rows();
  compute_under_mode(lowering, flags, op, sources);
  if (names_result)
    pack_mask(lowering, lowering.write_slots(lowering.operand(0), lowering.mask_dwords()), flags,
              op.traits.inverted);
  if (!op.traits.writes_exec) return;
  pack_mask(lowering, lowering.write_slots(kExec, lowering.mask_dwords()), flags,
            op.traits.inverted);
}

// A 32-bit operand has no halves for op_sel to choose from.
void refuse_stray_op_sel(Lowering& lowering, const Function& function, u32 printed_sources) {
  u32 allowed = bits_of(function.result) == 16 ? ~0U << printed_sources : 0;
  const std::size_t first_source = lowering.operand_count() - printed_sources;
  for (u32 i = 0; i < printed_sources; ++i)
    if (bits_of(function.sources[i]) == 16 || names_high_half(lowering.operand(first_source + i)))
      allowed |= 1U << i;
  if ((lowering.bit_list("op_sel") & ~allowed) != 0) not_modelled("op_sel on a 32-bit operand");
}

// The card exchanges the sources of a reversed integer subtraction before DPP moves the first, and
// on some targets those of a reversed shift too.
u32 permuted_source(const Lowering& lowering, const Function& function) {
  const std::string& name = lowering.instruction().mnemonic;
  if (is_float(function.result) || function.source_count() < 2 ||
      name.find("rev_") == std::string::npos)
    return 0;
  return name.starts_with("v_sub") || lowering.target().dpp_on_shifted_value ? 1 : 0;
}

}  // namespace

// gfx1250 gives a bf16 operand the 32-bit constant, whose high half is the bf16. LLVM 22 takes it
// to be in the low half, and its code gets what it meant.
bool reads_high_constant(Lowering& lowering, const isa::Operand& operand, Type type,
                         bool always_high) {
  if (type != Type::bf16 || operand.kind != isa::Operand::Kind::real ||
      !lowering.target().bf16_constants_are_high)
    return false;
  if (!always_high)
    lowering.approximate(
        "an inline bf16 constant as LLVM 22 means it; the card has it in the other half");
  return always_high;
}

Row vector_source(Lowering& lowering, const isa::Operand& operand, u32 index, Type type, Dpp* dpp) {
  Row rows = fetch(lowering, operand, index, type);
  if (dpp != nullptr) rows = dpp->permute(rows, dwords_of(type));
  return modify(lowering, rows, operand, index, type);
}

void lower_vector(Lowering& lowering, const VectorOp& op) {
  const Function& function = op.function;
  // From gfx10 on, a comparison that writes EXEC writes nothing else.
  const bool names_result = !op.traits.writes_exec || lowering.operand_count() == 3;
  const u32 first_source = function.carries ? 2 : names_result ? 1 : 0;
  lowering.accept({isa::kUnprinted});
  lowering.effects().vector_kind = op.traits.kind;
  Dpp dpp(lowering);
  const u32 permuted = permuted_source(lowering, function);
  Sources sources{};
  u32 printed = 0;
  for (u32 i = 0; i < function.source_count(); ++i) {
    const Type type = function.sources[i];
    const bool last = i + 1 == function.source_count();
    if (last && op.traits.accumulates) {
      sources[i] = fetch(lowering, lowering.operand(0), 2, type);
      if (names_high_half(lowering.operand(0)))
        sources[i] = extract(lowering, sources[i], kHighHalf);
    } else if (last && op.traits.uses_lane) {
      sources[i] = kLaneRow;
    } else if (type == Type::flag && first_source + i == lowering.operand_count()) {
      sources[i] = expand_mask(lowering, {lowering.read_slots(kVcc, lowering.mask_dwords())});
    } else {
      const isa::Operand& operand = lowering.operand(first_source + printed++);
      if (type == Type::flag) lowering.effects().lane_mask = range_of(operand);
      sources[i] = vector_source(lowering, operand, i, type, i == permuted ? &dpp : nullptr);
    }
  }
  if (first_source + printed != lowering.operand_count()) not_modelled("this form");
  refuse_stray_op_sel(lowering, function, printed);

  if (function.result == Type::flag) {
    compute_comparison(lowering, op, sources, names_result);
  } else if (!lowering.operand(0).is_vector()) {
    compute_scalar_register(lowering, op, sources);
  } else {
    const Row carry = compute_register(lowering, op, sources, placement_of(lowering, op, printed));
    if (function.carries)
      pack_mask(lowering, lowering.write_slots(lowering.operand(1), lowering.mask_dwords()), carry);
  }
  if (!op.traits.writes_exec) dpp.finish();
}

void add_vector_op(InstructionSet& set, std::string_view names, const VectorOp& op) {
  set.add(names, [op](Lowering& lowering) {
    if (lowering.instruction().mnemonic.starts_with("v_pk_"))
      lower_packed(lowering, op);
    else
      lower_vector(lowering, op);
  });
}

}  // namespace wavecheck::wave
