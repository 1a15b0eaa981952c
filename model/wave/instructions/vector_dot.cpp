// Dot products of the elements packed in two registers.
#include "model/wave/alu/lanewise.hpp"

namespace wavecheck::wave {
namespace {

template <u32 Width, class T>
WAVECHECK_INLINE i64 integer_dot(T a, T b, T c) {
  i64 sum = c;
  for (u32 bit = 0; bit < 32; bit += Width)
    sum += i64{bit_field(a, bit, Width)} * bit_field(b, bit, Width);
  return sum;
}

template <class Element>
WAVECHECK_INLINE float float_dot(Pair<Element> a, Pair<Element> b, float c) {
  const double low = multiply<double>(float{a.low()}, float{b.low()});
  const double high = multiply<double>(float{a.high()}, float{b.high()});
  return static_cast<float>(add<double>(add(low, high), c));
}

// The VOP3P form chooses and negates each half of a pair; neg_lo also negates the addend.
void lower_pair_dot(Lowering& lowering, const VectorOp& op) {
  if (lowering.mode().indexes_registers()) not_modelled("a dot product on indexed registers");
  const std::array select{lowering.bit_list("op_sel"), lowering.bit_list("op_sel_hi", 0b111)};
  const std::array negate{lowering.bit_list("neg_lo"), lowering.bit_list("neg_hi")};
  Sources sources{};
  for (u32 i = 0; i < 2; ++i) {
    const Row pair = operand_rows(lowering, lowering.operand(i + 1), op.function.sources[i]);
    sources[i] = pair;
    if (((select[0] | ~select[1] | negate[0] | negate[1]) >> i & 1) == 0) continue;
    std::array<Row, 2> half{};
    for (u32 h = 0; h < 2; ++h)
      half[h] = change_sign(lowering,
                            (select[h] >> i & 1) != 0 ? extract(lowering, pair, kHighHalf) : pair,
                            Type::f16, false, (negate[h] >> i & 1) != 0);
    sources[i] = lowering.temporary_rows();
    insert(lowering, sources[i], half[1], kHighHalf, half[0]);
  }
  const Type addend = op.function.result;
  if (!is_float(addend) && (negate[0] | negate[1]) != 0) not_modelled("negating an integer");
  if ((negate[1] & ~negate[0]) >> 2 != 0) not_modelled("neg_hi alone on the addend");
  sources[2] = change_sign(lowering, operand_rows(lowering, lowering.operand(3), addend), addend,
                           false, negate[0] >> 2 != 0);
  compute_under_mode(lowering, lowering.write_rows(lowering.operand(0), 1), op, sources);
}

template <class Element>
void add_float_dot(InstructionSet& set, const std::string& type) {
  VectorOp op =
      vector_op([](Pair<Element> a, Pair<Element> b, float c) { return float_dot(a, b, c); },
                {.bound = "rounds once and keeps denormals; the hardware is not measured"});
  set.add("v_dot2_f32_" + type, [op](Lowering& lowering) { lower_pair_dot(lowering, op); });
  op.traits.accumulates = true;
  add_vector_op(set, "v_dot2c_f32_" + type, op);
}

template <u32 Width>
void add_integer_dots(InstructionSet& set) {
  const std::string name = "v_dot" + std::to_string(32 / Width);
  const std::string width = std::to_string(Width);
  const auto add = [&](const std::string& type, const VectorOp& op) {
    set.add(name + type + width, [op](Lowering& lowering) {
      (Width == 16 ? lower_pair_dot : lower_vector)(lowering, op);
    });
  };
  VectorOp signed_dot =
      saturable_op<i32>([](i32 a, i32 b, i32 c) { return integer_dot<Width>(a, b, c); }, {});
  add("_i32_i", signed_dot);
  add("_u32_u",
      saturable_op<u32>([](u32 a, u32 b, u32 c) { return integer_dot<Width>(a, b, c); }, {}));
  signed_dot.traits.accumulates = true;
  add_vector_op(set, name + "c_i32_i" + width, signed_dot);
}

}  // namespace

void add_vector_dot(InstructionSet& set) {
  add_float_dot<Half>(set, "f16");
  add_float_dot<Bfloat>(set, "bf16");
  add_integer_dots<16>(set);
  add_integer_dots<8>(set);
  add_integer_dots<4>(set);
}

}  // namespace wavecheck::wave
