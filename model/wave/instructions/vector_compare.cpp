// VOPC. A few relations, swapped or inverted, give all the others.
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

class Comparisons {
 public:
  Comparisons(InstructionSet& set, std::string type) : set_(set), type_(std::move(type)) {}

  void add(const std::string& relation, VectorOp op) const {
    add_vector_op(set_, "v_cmp_" + relation + "_" + type_, op);
    op.traits.writes_exec = true;
    add_vector_op(set_, "v_cmpx_" + relation + "_" + type_, op);
  }

  void add(const std::string& relation, const std::string& opposite, VectorOp op,
           bool swapped = false) const {
    op.traits.swapped = swapped;
    add(relation, op);
    op.traits.inverted = true;
    add(opposite, op);
  }

 private:
  InstructionSet& set_;
  std::string type_;
};

template <class T, Op Less, Op Equal>
void add_integer_comparisons(const Comparisons& comparisons) {
  const VectorOp less =
      vector_op(fused_as<Less>([](T a, T b) { return a < b; }), {.spread = order()});
  comparisons.add("lt", "ge", less);
  comparisons.add("gt", "le", less, true);
  comparisons.add(
      "eq", "ne",
      vector_op(fused_as<Equal>([](T a, T b) { return a == b; }), {.spread = equality()}));
  comparisons.add("f", "t", vector_op([](T, T) { return false; }, {.spread = bitwise()}));
}

// From bit 0: signalling NaN, quiet NaN, then -infinity, -normal, -denormal, -0 and their mirror.
template <class T>
WAVECHECK_INLINE u32 class_of(T x) {
  if (is_nan(x)) return is_signalling(x) ? 0 : 1;
  const u32 size = is_zero(x) ? 0 : exponent_field(x) == 0 ? 1 : is_infinite(x) ? 3 : 2;
  return is_negative(x) ? 5 - size : 6 + size;
}

template <class T>
void add_float_comparisons(const Comparisons& comparisons) {
  const VectorOp less =
      vector_op(fused_as<if_float<T>(Op::less_float)>([](T a, T b) { return a < b; }));
  const VectorOp at_most =
      vector_op(fused_as<if_float<T>(Op::at_most_float)>([](T a, T b) { return a <= b; }));
  comparisons.add("lt", "nlt", less);
  comparisons.add("gt", "ngt", less, true);
  comparisons.add("le", "nle", at_most);
  comparisons.add("ge", "nge", at_most, true);
  comparisons.add(
      "eq", "neq",
      vector_op(fused_as<if_float<T>(Op::equal_float)>([](T a, T b) { return a == b; })));
  comparisons.add("lg", "nlg", vector_op([](T a, T b) { return a < b || a > b; }));
  comparisons.add("u", "o", vector_op(fused_as<if_float<T>(Op::unordered)>([](T a, T b) {
                    return is_nan(a) || is_nan(b);
                  })));
  const VectorOp never = vector_op([](T, T) { return false; }, {.spread = bitwise()});
  comparisons.add("f", "tru", never);
  comparisons.add("t", {never.function, {.inverted = true}});
  using Classes = std::conditional_t<std::is_same_v<T, Half>, u16, u32>;
  comparisons.add("class",
                  vector_op([](T x, Classes classes) { return (classes >> class_of(x) & 1) != 0; },
                            {.own_denormals = true}));
}

}  // namespace

void add_vector_compare(InstructionSet& set) {
  add_integer_comparisons<u16, Op::other, Op::equal16>({set, "u16"});
  add_integer_comparisons<i16, Op::other, Op::equal16>({set, "i16"});
  add_integer_comparisons<u32, Op::less_unsigned, Op::equal>({set, "u32"});
  add_integer_comparisons<i32, Op::less_signed, Op::equal>({set, "i32"});
  add_integer_comparisons<u64, Op::less_unsigned_pair, Op::equal_pair>({set, "u64"});
  add_integer_comparisons<i64, Op::less_signed_pair, Op::equal_pair>({set, "i64"});
  add_float_comparisons<Half>({set, "f16"});
  add_float_comparisons<float>({set, "f32"});
  add_float_comparisons<double>({set, "f64"});
}

}  // namespace wavecheck::wave
