#include "model/wave/translate/simplify.hpp"

#include <bit>

#include "model/wave/alu/integers.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kFloatSign = 1U << 31, kHalfSign = 1U << 15;

StepOperand constant(u64 bits) { return StepOperand::of_constant(static_cast<i32>(bits)); }

bool rewrite(TypedStep& step, Op op, const std::array<StepOperand, 4>& sources) {
  step.op = op;
  step.sources = sources;
  return true;
}

// With a factor of 1 or an addend of -0, a fused multiply-add is exactly a sum or a product.
bool rewrite_with_negations(TypedStep& step, u32 negated) {
  const auto [a, b, c, none] = step.sources;
  const bool first = (negated & 1) != 0, second = (negated & 2) != 0, third = (negated & 4) != 0;
  const auto fma = [](bool negates_product, bool negates_addend) {
    if (negates_product) return negates_addend ? Op::fma_negated_both : Op::fma_negated_product;
    return negates_addend ? Op::fma_negated_addend : Op::fma;
  };
  if (step.op == Op::fma) return rewrite(step, fma(first != second, third), {a, b, c});
  if (step.op == Op::multiply_float)
    return rewrite(step, fma(first != second, false), {a, b, constant(kFloatSign)});
  return rewrite(step, fma(first, second != (step.op == Op::subtract_float)),
                 {a, constant(std::bit_cast<u32>(1.0F)), b});
}

}  // namespace

u32 absorbed_sign(Op op) {
  if (op == Op::float_from_half) return kHalfSign;
  const bool is_like_fma =
      op == Op::add_float || op == Op::subtract_float || op == Op::multiply_float || op == Op::fma;
  return is_like_fma ? kFloatSign : 0;
}

bool simplify(TypedStep& step, Modifiers modifiers) {
  const auto [a, b, c, none] = step.sources;
  const auto [first, second] = step.plain.constant;  // shifts or masks: see alu/rows.cpp
  if (step.op == Op::float_from_half)
    return rewrite(step, step.op,
                   {a, constant(modifiers.high_half ? 16 : 0),
                    constant(modifiers.negated != 0 ? kHalfSign : 0)});
  if (modifiers.negated != 0) return rewrite_with_negations(step, modifiers.negated);

  switch (step.op) {
    case Op::bit_not: return rewrite(step, Op::bit_xor, {a, constant(~0U)});
    case Op::reverse_bits:  // compilers make some constants so
      return a.is_constant() &&
             rewrite(step, Op::copy, {constant(reversed(static_cast<u32>(a.constant)))});
    case Op::extract:
      return rewrite(step, Op::bit_field, {a, constant(second - first), constant(32 - second)});
    case Op::insert: return rewrite(step, Op::insert, {a, b, constant(second)});
    case Op::change_sign:
      if (first == 0) return rewrite(step, Op::bit_xor, {a, constant(second)});
      return second != 0 ? rewrite(step, Op::bit_or, {a, constant(second)})
                         : rewrite(step, Op::bit_and, {a, constant(~first)});
    case Op::subtract_reversed: return rewrite(step, Op::subtract, {b, a});
    case Op::shift_left_pair:
      if (!a.is_constant() || (a.constant & 32) != 0) return true;
      return rewrite(step, Op::scale_pair, {b, StepOperand::of_constant(a.constant & 31)});
    case Op::shift_add_pair:
      if (b == constant(0)) return rewrite(step, Op::add_pair, {a, c});
      return b.is_constant() && b.constant > 0 && b.constant <= 4 &&
             rewrite(step, Op::scale_add_pair, {a, b, c});
    case Op::less_unsigned:
      step.inverted = !step.inverted;
      return rewrite(step, Op::at_least_unsigned, {a, b});
    case Op::min_float:
    case Op::max_float: return a != b || rewrite(step, Op::quieten, {a});
    default: return true;
  }
}

}  // namespace wavecheck::wave
