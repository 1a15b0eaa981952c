// Moves, logic, shifts and bit fields.
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/alu/permute.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

// Selectors 0 to 7 take a byte, 8 to 11 the sign of a half, 12 zeros and the rest ones.
WAVECHECK_INLINE u32 selected_byte(u32 high, u32 low, u32 selector) {
  if (selector >= 12) return selector == 12 ? 0 : 0xff;
  if (selector >= 8)
    return (((selector & 2) != 0 ? high : low) >> (selector % 2 * 16 + 15) & 1) * 0xff;
  return (selector >= 4 ? high : low) >> selector % 4 * 8 & 0xff;
}

WAVECHECK_INLINE u32 funnel(u32 high, u32 low, u32 count) {
  return static_cast<u32>((u64{high} << 32 | low) >> count % 32);
}

// Bit 4a + 2b + c of the table is the result for those bits of the sources.
WAVECHECK_INLINE u32 by_truth_table(u32 a, u32 b, u32 c, u64 table) {
  const auto entry = [table](u32 index) { return 0 - static_cast<u32>(table >> index & 1); };
  const auto pick = [](u32 mask, u32 ones, u32 zeros) { return (mask & ones) | (~mask & zeros); };
  return pick(a, pick(b, pick(c, entry(7), entry(6)), pick(c, entry(5), entry(4))),
              pick(b, pick(c, entry(3), entry(2)), pick(c, entry(1), entry(0))));
}

InstructionSet::Lower with_truth_table(VectorOp op) {
  return [op](Lowering& lowering) {
    VectorOp chosen = op;
    chosen.traits.constants.first = static_cast<u64>(lowering.number("bitop3"));
    lower_vector(lowering, chosen);
  };
}

// A scalar or constant goes straight to its register.
InstructionSet::Lower move(VectorOp op) {
  return [op](Lowering& lowering) {
    const isa::Operand& source = lowering.operand(1);
    if (source.is_vector() || source.neg || source.abs ||
        !lowering.instruction().modifiers.empty() || lowering.mode().indexes_registers() ||
        lowering.instruction().extension != isa::Instruction::Extension::none)
      return lower_vector(lowering, op);
    const u32 dwords = dwords_of(op.function.result);
    broadcast_into(lowering, lowering.write_rows(lowering.operand(0), dwords),
                   lowering.read_scalar(source, op.function.result), dwords);
  };
}

void lower_swap(Lowering& lowering) {
  const Row saved = lowering.temporary_rows();
  copy_rows(lowering, saved, lowering.read_rows(lowering.operand(0), 1));
  copy_rows(lowering, lowering.write_rows(lowering.operand(0), 1),
            lowering.read_rows(lowering.operand(1), 1));
  copy_rows(lowering, lowering.write_rows(lowering.operand(1), 1), saved);
}

// The two may be halves of one register.
void lower_swap_halves(Lowering& lowering) {
  const std::array values{vector_source(lowering, lowering.operand(1), 0, Type::u16),
                          vector_source(lowering, lowering.operand(0), 1, Type::u16)};
  const Row saved = lowering.temporary_rows();
  copy_rows(lowering, saved, values[1]);
  for (u32 i = 0; i < 2; ++i) {
    const isa::Operand& operand = lowering.operand(i);
    const Row dst = lowering.write_rows(operand, 1);
    insert(lowering, dst, i == 0 ? values[0] : saved,
           operand.half == isa::Operand::Half::high ? kHighHalf : kLowHalf, dst);
  }
}

// M0 is added to the number of the source, of the destination, or of both.
InstructionSet::Lower relative_move(std::optional<RegisterIndex> from,
                                    std::optional<RegisterIndex> to) {
  return [=](Lowering& lowering) {
    if (lowering.instruction().extension != isa::Instruction::Extension::none)
      not_modelled("DPP on indexed registers");
    const Row source =
        from ? read_indexed(lowering, lowering.read_rows(lowering.operand(1), 1), 1, *from)
             : operand_rows(lowering, lowering.operand(1), Type::u32);
    const Row dst = lowering.write_rows(lowering.operand(0), 1);
    if (to)
      write_indexed(lowering, dst, 1, source, *to);
    else
      copy_rows(lowering, dst, source);
  };
}

// The low bits of M0 are added to the number of the source, and the high ones to the destination's.
constexpr RegisterIndex kLowIndex{0x3ff}, kHighIndex{0x3ff << 16};

void lower_relative_swap(Lowering& lowering) {
  const auto value_of = [&](std::size_t operand, RegisterIndex index) {
    return read_indexed(lowering, lowering.read_rows(lowering.operand(operand), 1), 1, index);
  };
  const Row destination = value_of(0, kHighIndex), source = value_of(1, kLowIndex);
  write_indexed(lowering, lowering.write_rows(lowering.operand(0), 1), 1, source, kHighIndex);
  write_indexed(lowering, lowering.write_rows(lowering.operand(1), 1), 1, destination, kLowIndex);
}

void lower_packed_move(Lowering& lowering) {
  const u32 select = lowering.bit_list("op_sel");
  lowering.accept({"op_sel_hi"});
  const Row pair = lowering.temporary_rows(2);
  for (u32 i = 0; i < 2; ++i)
    copy_rows(lowering, static_cast<Row>(pair + i),
              packed_dword(lowering, lowering.operand(i + 1), Type::u32, select >> i & 1));
  copy_rows(lowering, lowering.write_rows(lowering.operand(0), 2), pair, 2);
}

}  // namespace

void add_vector_bits(InstructionSet& set) {
  const Lanewise lanewise(set);
  set.add("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32",
          move(vector_op(fused_as<Op::copy>([](u32 a) { return a; }), {.spread = bitwise()})));
  set.add("v_mov_b64", move(vector_op(fused_as<Op::copy_pair>([](Words a) { return a; }),
                                      {.spread = bitwise()})));
  set.add("v_pk_mov_b32", lower_packed_move);
  set.add("v_swap_b32", lower_swap);
  set.add("v_swap_b16", lower_swap_halves);
  set.add("v_swaprel_b32", lower_relative_swap);
  set.add("v_movrels_b32", relative_move(kLowIndex, {}));
  set.add("v_movreld_b32", relative_move({}, kLowIndex));
  set.add("v_movrelsd_b32", relative_move(kLowIndex, kLowIndex));
  set.add("v_movrelsd_2_b32", relative_move(kLowIndex, kHighIndex));
  lanewise("v_cndmask_b32",
           fused_as<Op::select>([](u32 a, u32 b, bool second) { return second ? b : a; }),
           bitwise(2));

  lanewise("v_not_b32", fused_as<Op::bit_not>([](u32 a) { return ~a; }), bitwise());
  lanewise("v_and_b32", fused_as<Op::bit_and>([](u32 a, u32 b) { return a & b; }), bitwise());
  lanewise("v_or_b32", fused_as<Op::bit_or>([](u32 a, u32 b) { return a | b; }), bitwise());
  lanewise("v_xor_b32", fused_as<Op::bit_xor>([](u32 a, u32 b) { return a ^ b; }), bitwise());
  lanewise("v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); }, bitwise());
  lanewise("v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; }, bitwise());
  lanewise("v_or3_b32", fused_as<Op::or3>([](u32 a, u32 b, u32 c) { return a | b | c; }),
           bitwise());
  lanewise("v_and_or_b32", fused_as<Op::and_or>([](u32 a, u32 b, u32 c) { return (a & b) | c; }),
           bitwise());
  lanewise("v_bfi_b32", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); }, bitwise());
  set.add(
      "v_bitop3_b32",
      with_truth_table(vector_op(
          [](u32 a, u32 b, u32 c, Constants table) { return by_truth_table(a, b, c, table.first); },
          {.spread = bitwise()})));
  set.add("v_bitop2_b32",
          with_truth_table(vector_op(
              [](u32 a, u32 b, Constants table) { return by_truth_table(a, b, 0, table.first); },
              {.spread = bitwise()})));
  set.add("v_bitop3_b16", with_truth_table(vector_op(
                              [](u16 a, u16 b, u16 c, Constants table) {
                                return u16(by_truth_table(a, b, c, table.first));
                              },
                              {.spread = bitwise(), .keeps_half = true})));

  lanewise("v_lshlrev_b32", fused_as<Op::shift_left>([](u32 n, u32 a) { return shift_left(a, n); }),
           bitwise(0));
  lanewise("v_lshrrev_b32",
           fused_as<Op::shift_right>([](u32 n, u32 a) { return shift_right(a, n); }), bitwise(0));
  lanewise("v_ashrrev_i32",
           fused_as<Op::shift_right_signed>([](u32 n, i32 a) { return shift_right(a, n); }),
           bitwise(0));
  lanewise("v_lshlrev_b64",
           fused_as<Op::shift_left_pair>([](u32 n, Words a) { return shift_left(a, n); }),
           bitwise(0));
  lanewise("v_lshrrev_b64", [](u32 n, u64 a) { return shift_right(a, n); }, bitwise(0));
  lanewise("v_ashrrev_i64", [](u32 n, i64 a) { return shift_right(a, n); }, bitwise(0));
  lanewise("v_lshl_or_b32",
           fused_as<Op::shift_or>([](u32 a, u32 n, u32 b) { return shift_left(a, n) | b; }),
           bitwise(1));
  lanewise("v_alignbit_b32", [](u32 a, u32 b, u32 n) { return funnel(a, b, n); }, bitwise(2));
  lanewise("v_alignbyte_b32", [](u32 a, u32 b, u32 n) { return funnel(a, b, 8 * n); }, bitwise(2));
  lanewise("v_bfe_u32", fused_as<Op::bit_field>([](u32 a, u32 offset, u32 n) {
             return bit_field(a, offset, n % 32);
           }),
           bitwise(1, 2));
  lanewise(
      "v_bfe_i32", [](i32 a, u32 offset, u32 n) { return bit_field(a, offset, n % 32); },
      bitwise(1, 2));
  lanewise("v_bfm_b32", [](u32 n, u32 offset) { return bit_mask<u32>(n, offset); });
  lanewise("v_bfrev_b32", fused_as<Op::reverse_bits>([](u32 a) { return reversed(a); }), bitwise());
  lanewise("v_perm_b32", fused_as<Op::permute_bytes>([](u32 a, u32 b, u32 selectors) {
             return selected_byte(a, b, selectors & 0xff) |
                    selected_byte(a, b, selectors >> 8 & 0xff) << 8 |
                    selected_byte(a, b, selectors >> 16 & 0xff) << 16 |
                    selected_byte(a, b, selectors >> 24) << 24;
           }),
           with_wide_controls(bitwise(2)));

  lanewise("v_ffbh_u32 v_clz_i32_u32", [](u32 a) { return leading_zeros(a); }, any_used());
  lanewise("v_ffbh_i32 v_cls_i32", [](i32 a) { return leading_sign_bits(a); });
  lanewise("v_ffbl_b32 v_ctz_i32_b32", [](u32 a) { return lowest_one(a); }, any_used());
  lanewise(
      "v_bcnt_u32_b32", [](u32 a, u32 b) { return u32(std::popcount(a)) + b; },
      with_wide_controls(carry(0)));
  lanewise("v_mbcnt_lo_u32_b32", fused_as<Op::count_below_low>([](u32 mask, u32 b, u32 lane) {
             return u32(std::popcount(lane < 32 ? mask & bit_mask<u32>(lane, 0) : mask)) + b;
           }),
           {.uses_lane = true});
  lanewise("v_mbcnt_hi_u32_b32", fused_as<Op::count_below_high>([](u32 mask, u32 b, u32 lane) {
             return u32(std::popcount(lane < 32 ? 0 : mask & bit_mask<u32>(lane, 0))) + b;
           }),
           {.uses_lane = true});
  lanewise("v_prng_b32", [](u32 a) { return a << 1 ^ (a >> 31) * 197; });
}

}  // namespace wavecheck::wave
