// SOP1, SOP2, SOPK and SOPC. A bool parameter is SCC, and so is a bool or carried result.
#include <fmt/core.h>

#include <functional>

#include "model/wave/alu/definedness.hpp"
#include "model/wave/alu/integers.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/lowering/instruction_set.hpp"
#include "model/wave/lowering/op.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

// A value that the text has no source for is the destination's own.
void lower_scalar(Lowering& lowering, const Function& function) {
  std::size_t next = function.result == Type::flag ? 0 : 1;
  std::vector<ScalarSource> sources;
  for (u32 i = 0; i < function.source_count(); ++i) {
    const Type type = function.sources[i];
    const std::size_t index = next < lowering.operand_count() ? next : 0;
    if (type != Type::flag) ++next;
    sources.push_back(type == Type::flag ? ScalarSource{lowering.read_slots(kScc, 1)}
                                         : lowering.read_scalar(lowering.operand(index), type));
  }
  const Slot dst = function.result == Type::flag
                       ? lowering.write_slots(kScc, 1)
                       : lowering.write_slots(lowering.operand(0), dwords_of(function.result));
  compute_scalar(lowering, function, dst, sources);
  watch_exec(lowering, dst);
}

class Scalar {
 public:
  explicit Scalar(InstructionSet& set) : set_(set) {}

  template <class Body>
  void operator()(std::string_view names, Body body, Spread spread = {}) const {
    add(names, scalar_function(body, spread));
  }

  [[nodiscard]] InstructionSet& set() const { return set_; }

 private:
  void add(std::string_view names, const Function& function) const {
    set_.add(names, [function](Lowering& lowering) { lower_scalar(lowering, function); });
  }

  InstructionSet& set_;
};

template <class T>
Carried<T> nonzero(T value) {
  return {value, value != 0};
}

Carried<i32> overflowing(i64 exact) {
  return {static_cast<i32>(exact), exact != static_cast<i32>(exact)};
}
Carried<u32> carrying(u64 exact) { return {static_cast<u32>(exact), exact >> 32 != 0}; }
u32 magnitude(u32 a) { return static_cast<i32>(a) < 0 ? 0 - a : a; }

template <class T>
T quads_in_use(T a) {
  T quads = 0;
  for (u32 quad = 0; quad < kWidth<T> / 4; ++quad) quads |= T{(a >> 4 * quad & 15) != 0} << quad;
  return quads;
}

template <class T>
T repeat_bits(T a, u32 times) {
  T result = 0;
  for (u32 bit = 0; bit < kWidth<T>; ++bit) result |= (a >> bit / times & 1) << bit;
  return result;
}

template <class T, class Logic>
const Step* save_exec(Wave& wave, const Step* step) {
  const T old = wave.scalar<T>(kExec);
  const Carried<T> updated = Logic{}(read_scalar<T>(wave, step, 0), old);
  wave.set_scalar(step->dst, old);
  wave.set_scalar(kExec, updated.value);
  write_scalar(wave, kScc, updated.carry);
  return step + 1;
}

void note_mask_logic(Lowering& lowering, const Function& function, MaskLogic logic) {
  if (dwords_of(function.result) == lowering.mask_dwords()) lowering.effects().mask_logic = logic;
}

// EXEC = logic(source, EXEC). The destination gets the old EXEC if there is a step that `saves`
// it, and otherwise the new one.
void lower_exec_update(Lowering& lowering, const Function& logic, Step::Run* saves) {
  const u32 dwords = dwords_of(logic.result);
  const std::array sources{lowering.read_scalar(lowering.operand(1), logic.result),
                           ScalarSource{lowering.read_slots(kExec, dwords)}};
  const Slot dst = lowering.write_slots(lowering.operand(0), dwords);
  const Slot updated = lowering.temporary_slots();
  compute_scalar(lowering, logic, updated, sources);
  move_scalar(lowering, dst, {saves != nullptr ? kExec : updated}, dwords);
  move_scalar(lowering, lowering.write_slots(kExec, dwords), {updated}, dwords);
  watch_exec(lowering, kExec);
  lowering.effects().saves_exec = saves != nullptr && dwords == lowering.mask_dwords();
  if (saves != nullptr)
    lowering.same_as(
        {.run = saves, .dst = dst, .src = {sources[0].slot}, .constant = {sources[0].constant}},
        logic.op == Op::scalar_and ? Op::scalar_and_save_exec : Op::other);
}

template <class T>
void add_bit_operations(const Scalar& scalar) {
  using Signed = std::make_signed_t<T>;
  const std::string width = std::to_string(kWidth<T>);
  const std::string b = "_b" + width;
  const auto logic = [&]<class Logic>(const std::string& name, Logic, const std::string& later = "",
                                      MaskLogic kind = MaskLogic::other) {
    const auto body = fused_as<kOpOf<Logic>>([](T x, T y) { return nonzero<T>(Logic{}(x, y)); });
    const auto spellings = [&](std::string_view form) {
      return fmt::format(fmt::runtime(later.empty() ? "{0}{2}{3}" : "{0}{2}{3} {1}{2}{3}"), name,
                         later, form, b);
    };
    scalar.set().add(
        spellings(""), [kind, function = scalar_function(body, bitwise())](Lowering& lowering) {
          lower_scalar(lowering, function);
          note_mask_logic(lowering, function, kind);
          const isa::Operand& result = lowering.operand(0);
          lowering.effects().restores_exec = kind == MaskLogic::either &&
                                             result.kind == isa::Operand::Kind::scalar &&
                                             result.index == kExec;
        });
    for (Step::Run* saves :
         {kChained<save_exec<T, decltype(body)>>, static_cast<Step::Run*>(nullptr)})
      scalar.set().add(
          spellings(saves != nullptr ? "_saveexec" : "_wrexec"),
          [saves, kind, function = scalar_function(body, bitwise())](Lowering& lowering) {
            lower_exec_update(lowering, function, saves);
            note_mask_logic(lowering, function, kind);
          });
  };
  logic("s_and", fused_as<Op::scalar_and>([](T x, T y) { return x & y; }));
  logic("s_or", fused_as<Op::scalar_or>([](T x, T y) { return x | y; }), "", MaskLogic::either);
  logic("s_xor", [](T x, T y) { return x ^ y; }, "", MaskLogic::differ);
  logic("s_nand", [](T x, T y) { return ~(x & y); });
  logic("s_nor", [](T x, T y) { return ~(x | y); });
  logic("s_xnor", [](T x, T y) { return ~(x ^ y); });
  logic("s_andn1", [](T x, T y) { return ~x & y; }, "s_and_not0");
  logic("s_andn2", fused_as<Op::scalar_and_not>([](T x, T y) { return x & ~y; }), "s_and_not1",
        MaskLogic::first_only);
  logic("s_orn1", [](T x, T y) { return ~x | y; }, "s_or_not0");
  logic("s_orn2", [](T x, T y) { return x | ~y; }, "s_or_not1");

  const auto copy = fused_as<Op::scalar_move>([](T a) { return a; });
  scalar.set().add("s_mov" + b, [function = scalar_function(copy, bitwise())](Lowering& lowering) {
    lower_scalar(lowering, function);
    note_mask_logic(lowering, function, MaskLogic::copy);
  });
  scalar(
      "s_cselect" + b + " s_cmov" + b, [](T x, T y, bool scc) { return scc ? x : y; }, bitwise(2));
  scalar("s_not" + b, [](T a) { return nonzero<T>(~a); }, bitwise());
  scalar("s_brev" + b, [](T a) { return reversed(a); }, bitwise());
  scalar("s_lshl" + b, [](T a, u32 n) { return nonzero(shift_left(a, n)); }, bitwise(1));
  scalar("s_lshr" + b, [](T a, u32 n) { return nonzero(shift_right(a, n)); }, bitwise(1));
  scalar(
      "s_ashr_i" + width, [](Signed a, u32 n) { return nonzero(shift_right(a, n)); }, bitwise(1));
  scalar(
      "s_bfe_u" + width, [](T a, u32 f) { return nonzero(bit_field(a, f, f >> 16 & 127)); },
      with_wide_controls(bitwise(1)));
  scalar(
      "s_bfe_i" + width, [](Signed a, u32 f) { return nonzero(bit_field(a, f, f >> 16 & 127)); },
      with_wide_controls(bitwise(1)));
  scalar("s_bfm" + b, [](u32 bits, u32 offset) { return bit_mask<T>(bits, offset); });
  scalar("s_bitset0" + b, [](u32 bit, T old) { return old & ~shift_left<T>(1, bit); }, bitwise(0));
  scalar("s_bitset1" + b, [](u32 bit, T old) { return old | shift_left<T>(1, bit); }, bitwise(0));
  scalar("s_bitcmp0" + b, [](T a, u32 bit) { return (shift_right(a, bit) & 1) == 0; }, bitwise(1));
  scalar("s_bitcmp1" + b, [](T a, u32 bit) { return (shift_right(a, bit) & 1) != 0; }, bitwise(1));
  scalar("s_bcnt0_i32" + b, [](T a) { return nonzero(std::popcount<T>(~a)); });
  scalar("s_bcnt1_i32" + b, [](T a) { return nonzero(std::popcount(a)); });
  scalar("s_ff0_i32" + b, [](T a) { return lowest_one<T>(~a); }, any_used());
  scalar("s_ff1_i32" + b + " s_ctz_i32" + b, [](T a) { return lowest_one(a); }, any_used());
  scalar(
      "s_flbit_i32" + b + " s_clz_i32_u" + width, [](T a) { return leading_zeros(a); }, any_used());
  scalar("s_quadmask" + b, [](T a) { return nonzero(quads_in_use(a)); });
  scalar("s_wqm" + b, [](T a) { return nonzero(repeat_bits(quads_in_use(a), 4)); });
}

void add_arithmetic(const Scalar& scalar) {
  scalar(
      "s_add_u32 s_add_co_u32", [](u32 a, u32 b) { return add_with_carry(a, b, false); }, carry());
  scalar(
      "s_sub_u32 s_sub_co_u32", [](u32 a, u32 b) { return subtract_with_borrow(a, b, false); },
      carry());
  scalar(
      "s_addc_u32 s_add_co_ci_u32",
      [](u32 a, u32 b, bool scc) { return add_with_carry(a, b, scc); }, carry());
  scalar(
      "s_subb_u32 s_sub_co_ci_u32",
      [](u32 a, u32 b, bool scc) { return subtract_with_borrow(a, b, scc); }, carry());
  scalar("s_add_i32 s_add_co_i32", [](i32 a, i32 b) { return overflowing(i64{a} + b); }, carry());
  scalar("s_sub_i32 s_sub_co_i32", [](i32 a, i32 b) { return overflowing(i64{a} - b); }, carry());
  scalar("s_lshl1_add_u32", [](u32 a, u32 b) { return carrying((u64{a} << 1) + b); }, carry());
  scalar("s_lshl2_add_u32", [](u32 a, u32 b) { return carrying((u64{a} << 2) + b); }, carry());
  scalar("s_lshl3_add_u32", [](u32 a, u32 b) { return carrying((u64{a} << 3) + b); }, carry());
  scalar("s_lshl4_add_u32", [](u32 a, u32 b) { return carrying((u64{a} << 4) + b); }, carry());
  scalar("s_add_nc_u64", [](u64 a, u64 b) { return a + b; }, carry());
  scalar("s_sub_nc_u64", [](u64 a, u64 b) { return a - b; }, carry());
  scalar("s_mul_u64", [](u64 a, u64 b) { return a * b; }, carry());
  scalar("s_mul_i32", [](u32 a, u32 b) { return a * b; }, carry());
  scalar("s_mul_hi_u32", [](u32 a, u32 b) { return high_product(a, b); });
  scalar("s_mul_hi_i32", [](i32 a, i32 b) { return high_product(a, b); });
  scalar("s_min_i32", [](i32 a, i32 b) { return Carried<i32>{lesser(a, b), a < b}; });
  scalar("s_min_u32", [](u32 a, u32 b) { return Carried<u32>{lesser(a, b), a < b}; });
  scalar("s_max_i32", [](i32 a, i32 b) { return Carried<i32>{greater(a, b), a >= b}; });
  scalar("s_max_u32", [](u32 a, u32 b) { return Carried<u32>{greater(a, b), a >= b}; });
  scalar("s_abs_i32", [](u32 a) { return nonzero(magnitude(a)); });
  scalar("s_absdiff_i32", [](u32 a, u32 b) { return nonzero(magnitude(a - b)); });

  // SOPK's constant has 16 bits.
  scalar("s_movk_i32 s_sext_i32_i16", [](i16 a) { return i32{a}; }, bitwise());
  scalar("s_cmovk_i32", [](i16 k, i32 old, bool scc) { return scc ? i32{k} : old; }, bitwise(2));
  scalar(
      "s_addk_i32 s_addk_co_i32", [](i16 k, i32 old) { return overflowing(i64{old} + k); },
      carry());
  scalar("s_mulk_i32", [](i16 k, u32 old) { return old * static_cast<u32>(k); }, carry());

  scalar("s_sext_i32_i8", [](i32 a) { return bit_field(a, 0, 8); }, bitwise());
  scalar("s_flbit_i32 s_cls_i32", [](i32 a) { return leading_sign_bits(a); });
  scalar("s_flbit_i32_i64 s_cls_i32_i64", [](i64 a) { return leading_sign_bits(a); });
  scalar("s_bitreplicate_b64_b32", [](u32 a) { return repeat_bits<u64>(a, 2); }, bitwise());
  scalar("s_pack_ll_b32_b16", [](u32 a, u32 b) { return joined(a, b); }, bitwise());
  scalar("s_pack_lh_b32_b16", [](u32 a, u32 b) { return joined(a, b >> 16); }, bitwise());
  scalar("s_pack_hl_b32_b16", [](u32 a, u32 b) { return joined(a >> 16, b); }, bitwise());
  scalar("s_pack_hh_b32_b16", [](u32 a, u32 b) { return joined(a >> 16, b >> 16); }, bitwise());
}

template <class Relation>
void add_comparison(const Scalar& scalar, const std::string& name, Spread spread = order()) {
  scalar("s_cmp_" + name + "_i32", [](i32 a, i32 b) { return Relation{}(a, b); }, spread);
  scalar("s_cmp_" + name + "_u32", [](u32 a, u32 b) { return Relation{}(a, b); }, spread);
  scalar("s_cmpk_" + name + "_i32", [](i32 a, i16 k) { return Relation{}(a, i32{k}); }, spread);
  scalar("s_cmpk_" + name + "_u32", [](u32 a, u16 k) { return Relation{}(a, u32{k}); }, spread);
}

// The bits of M0 that are added to the numbers of the source and of the destination.
struct IndexFields {
  u32 source, destination;
};

// An index past the last SGPR reads s0, and writes nothing.
const Step* move_relative(Wave& wave, const Step* step) {
  const u64 dwords = step->constant[0];
  const auto fields = std::bit_cast<IndexFields>(step->constant[1]);
  if (wave.shadow != nullptr &&
      (wave.shadow->slots[kM0] & (fields.source | fields.destination)) != 0)
    report_undefined(wave, step, {UndefinedUse::Kind::address, 1});
  const auto indexed = [&](Slot slot, u32 field) -> std::optional<u64> {
    if (field == 0) return slot;
    const u64 number = u64{slot} + ((wave.slots[kM0] & field) >> std::countr_zero(field));
    return number + dwords <= kVcc ? std::optional(number) : std::nullopt;
  };
  const std::optional<u64> destination = indexed(step->dst, fields.destination);
  if (!destination) return step + 1;
  const u64 to = *destination, from = indexed(step->src[0], fields.source).value_or(0);
  for (u64 i = 0; i < dwords; ++i) {
    wave.slots[to + i] = wave.slots[from + i];
    if (wave.shadow != nullptr)
      wave.shadow->set_scalar(u32(to + i), wave.shadow->scalar_taint(u32(from + i)));
  }
  return step + 1;
}

void lower_relative_move(Lowering& lowering, Type type, IndexFields fields) {
  ScalarSource source = lowering.read_scalar(lowering.operand(1), type);
  if (fields.source == 0) {
    const Slot copy = lowering.temporary_slots();
    move_scalar(lowering, copy, source, dwords_of(type));
    source = {copy};
  }
  lowering.read_slots(kM0, 1);
  lowering.effects().reads_m0_early = true;
  const Slot dst = lowering.write_slots(lowering.operand(0), dwords_of(type));
  lowering.emit({.run = move_relative,
                 .dst = dst,
                 .src = {source.slot},
                 .constant = {dwords_of(type), std::bit_cast<u64>(fields)}});
  watch_exec(lowering, dst);
}

}  // namespace

void add_scalar_alu(InstructionSet& set) {
  const Scalar scalar(set);
  add_bit_operations<u32>(scalar);
  add_bit_operations<u64>(scalar);
  add_arithmetic(scalar);
  add_comparison<std::equal_to<>>(scalar, "eq", equality());
  add_comparison<std::not_equal_to<>>(scalar, "lg", equality());
  add_comparison<std::less<>>(scalar, "lt");
  add_comparison<std::less_equal<>>(scalar, "le");
  add_comparison<std::greater<>>(scalar, "gt");
  add_comparison<std::greater_equal<>>(scalar, "ge");
  scalar("s_cmp_eq_u64", [](u64 a, u64 b) { return a == b; }, equality());
  scalar("s_cmp_lg_u64", [](u64 a, u64 b) { return a != b; }, equality());
  const auto add_relative_move = [&](std::string_view name, Type type, IndexFields fields) {
    set.add(name, [=](Lowering& lowering) { lower_relative_move(lowering, type, fields); });
  };
  add_relative_move("s_movrels_b32", Type::u32, {~0U, 0});
  add_relative_move("s_movrels_b64", Type::u64, {~0U, 0});
  add_relative_move("s_movreld_b32", Type::u32, {0, ~0U});
  add_relative_move("s_movreld_b64", Type::u64, {0, ~0U});
  add_relative_move("s_movrelsd_2_b32", Type::u32, {0x3ff, 0x3ff << 16});
}

}  // namespace wavecheck::wave
