#include "model/wave/translate/integer_idioms.hpp"

#include <algorithm>

namespace wavecheck::wave {
namespace {

using Merged = std::optional<TypedStep>;

// Of the reader's first two sources, the one that is not `made`.
StepOperand other_source(const TypedStep& reader, StepOperand made) {
  return reader.sources[reader.sources[0] == made ? 1 : 0];
}

// In each of these, just one source of the reader is the maker's result.

Merged with_sum(const TypedStep& sum, const TypedStep& reader) {
  const auto [first, second, third, none] = reader.sources;
  const StepOperand a = sum.sources[0], b = sum.sources[1];
  if (reader.op == Op::select && second == sum.result && a.is_constant() && first == b)
    return reader.rewritten(
        Op::subtract_if,
        {b, StepOperand::of_constant(static_cast<i32>(0 - static_cast<u32>(a.constant))), third});
  if (reader.op == Op::less_signed && second.is_uniform())
    return reader.rewritten(Op::sum_less_signed, {a, b, second});
  const StepOperand factor = other_source(reader, sum.result);
  if (reader.op == Op::multiply_add && third != sum.result && factor.is_uniform() && a.is_rows() &&
      b.is_rows() && third.is_rows())
    return reader.rewritten(Op::add_multiply_add, {a, b, factor, third});
  return std::nullopt;
}

Merged with_difference(const TypedStep& difference, const TypedStep& reader) {
  const auto [first, second, third, none] = reader.sources;
  const StepOperand a = difference.sources[0], b = difference.sources[1];
  if (reader.op == Op::select && second == difference.result && first == a)
    return reader.rewritten(Op::subtract_if, {a, b, third});
  if (reader.op == Op::max_signed && a == StepOperand::of_constant(0) &&
      other_source(reader, difference.result) == b)
    return reader.rewritten(Op::magnitude, {b});
  return std::nullopt;
}

Merged with_xor(const TypedStep& maker, const TypedStep& reader) {
  const auto [first, second, third, none] = reader.sources;
  const StepOperand a = maker.sources[0], b = maker.sources[1];
  if (reader.op == Op::shift_right_signed && first == StepOperand::of_constant(31))
    return reader.rewritten(Op::signs_differ, {a, b});
  if (reader.op == Op::subtract && first == maker.result && a.is_rows() && b.is_rows() &&
      second.is_rows())
    return reader.rewritten(Op::xor_subtract, {a, b, second});
  return std::nullopt;
}

Merged with_product(const TypedStep& product, const TypedStep& reader) {
  if (reader.op != Op::subtract || reader.sources[1] != product.result) return std::nullopt;
  return reader.rewritten(Op::subtract_product,
                          {product.sources[0], product.sources[1], reader.sources[0]});
}

}  // namespace

bool may_begin_integer_idiom(Op maker) {
  return maker == Op::add || maker == Op::subtract || maker == Op::bit_xor || maker == Op::multiply;
}

Merged with_integer_work(const TypedStep& maker, const TypedStep& reader) {
  if (std::ranges::count(reader.sources, maker.result) != 1) return std::nullopt;
  switch (maker.op) {
    case Op::add: return with_sum(maker, reader);
    case Op::subtract: return with_difference(maker, reader);
    case Op::bit_xor: return with_xor(maker, reader);
    case Op::multiply: return with_product(maker, reader);
    default: return std::nullopt;
  }
}

Merged with_comparison(const TypedStep& comparison, const TypedStep& reader) {
  const auto [value, amount, mask, none] = reader.sources;
  if (reader.op != Op::subtract_if || comparison.inverted || mask != comparison.flags ||
      amount.overlaps(mask) || value.overlaps(mask))
    return std::nullopt;
  return reader.rewritten(Op::subtract_if_at_least,
                          {comparison.sources[0], comparison.sources[1], amount, value});
}

}  // namespace wavecheck::wave
