// Dot products of the elements packed in two registers.
#include "model/wave/alu/dpp.hpp"
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/matrix/lane_dot.hpp"

namespace wavecheck::wave {
namespace {

using number::Format;

// Such dot products also read their constants and their addend as matrix instructions do.
bool is_matrix_step(const Target& target) {
  return target.dot_rounding == DotRounding::like_matrix_cores;
}

// What neg_lo and neg_hi hold, one bit for each source.
struct Negations {
  u32 low = 0, high = 0;
};

Negations negations_of(Lowering& lowering) {
  return {lowering.bit_list("neg_lo"), lowering.bit_list("neg_hi")};
}

// Reads A and B, and with them the modifiers that choose and negate their halves.
class Factors {
 public:
  explicit Factors(Lowering& lowering) : lowering_(lowering), dpp_(lowering) {
    if (lowering.mode().indexes_registers()) not_modelled("a dot product on indexed registers");
    lowering.effects().vector_kind = VectorKind::dot;
    lowering.effects().factors = {range_of(lowering.operand(1)), range_of(lowering.operand(2))};
  }

  // Without `selects`, op_sel is about the addend and the result.
  Sources read(Type type, Negations negations, bool selects, bool repeats_constants = false) {
    const std::array select{selects ? lowering_.bit_list("op_sel") : 0,
                            lowering_.bit_list("op_sel_hi", 0b111)};
    Sources sources{};
    for (u32 i = 0; i < 2; ++i) {
      const isa::Operand& operand = lowering_.operand(i + 1);
      Row pair = operand_rows(lowering_, operand, type);
      if (i == 0) pair = dpp_.permute(pair, 1);
      const bool repeats = repeats_constants && is_inline_constant(operand);
      const std::array high{!repeats && (select[0] >> i & 1) != 0,
                            !repeats && (select[1] >> i & 1) != 0};
      const std::array negated{(negations.low >> i & 1) != 0, (negations.high >> i & 1) != 0};
      if (high[0] || !high[1] || negated[0] || negated[1]) {
        std::array<Row, 2> half{};
        for (u32 h = 0; h < 2; ++h)
          half[h] = change_sign(lowering_, high[h] ? extract(lowering_, pair, kHighHalf) : pair,
                                Type::f16, false, negated[h]);
        pair = lowering_.temporary_rows();
        insert(lowering_, pair, half[1], kHighHalf, half[0]);
      }
      sources[i] = change_sign(lowering_, pair, type, operand.abs, operand.neg);
    }
    return sources;
  }

  // The forms with "c" or "acc" in their names add to their destination.
  [[nodiscard]] bool accumulates() const { return lowering_.operand_count() == 3; }
  [[nodiscard]] const isa::Operand& addend() const {
    return lowering_.operand(accumulates() ? 0 : 3);
  }

  void finish() { dpp_.finish(); }

 private:
  // Literals print in hex.
  static bool is_inline_constant(const isa::Operand& operand) {
    using enum isa::Operand::Kind;
    return operand.kind == real ||
           (operand.kind == integer && operand.text.find("0x") == std::string::npos);
  }

  Lowering& lowering_;
  Dpp dpp_;
};

// The constants are masks that take an element's sign away, or all ones.
template <u32 Width>
WAVECHECK_INLINE i64 integer_products(i32 a, i32 b, Constants masks) {
  // Only products of 16 bits can overflow a dword.
  using Sum = std::conditional_t<Width == 16, i64, i32>;
  Sum sum = 0;
  for (u32 bit = 0; bit < 32; bit += Width)
    sum += Sum{bit_field(a, bit, Width) & static_cast<i32>(masks.first)} *
           (bit_field(b, bit, Width) & static_cast<i32>(masks.second));
  return sum;
}

// Bit i of `signs` says that source i is signed; the iu forms have that in neg_lo.
void lower_integer_dot(Lowering& lowering, VectorOp op, u32 width, std::optional<u32> signs) {
  const u32 is_signed = signs ? *signs : lowering.bit_list("neg_lo");
  if (is_signed >> 2 != 0) not_modelled("negating an integer");
  const u64 magnitude = (u64{1} << width) - 1;
  op.traits.constants = {(is_signed & 1) != 0 ? ~u64{0} : magnitude,
                         (is_signed & 2) != 0 ? ~u64{0} : magnitude};
  Factors factors(lowering);
  Sources sources = factors.read(Type::u32, {}, true);
  sources[2] = operand_rows(lowering, factors.addend(), Type::u32);
  compute_under_mode(lowering, lowering.write_rows(lowering.operand(0), 1), op, sources);
  factors.finish();
}

template <u32 Width>
void add_integer_dots(InstructionSet& set) {
  const auto add = [&](const std::string& form, const VectorOp& op, std::optional<u32> signs) {
    set.add("v_dot" + std::to_string(32 / Width) + form + std::to_string(Width),
            [=](Lowering& lowering) { lower_integer_dot(lowering, op, Width, signs); });
  };
  const VectorOp signed_sum = saturable_op<i32>(
      [](i32 a, i32 b, i32 c, Constants masks) { return integer_products<Width>(a, b, masks) + c; },
      {});
  add("_i32_i", signed_sum, 0b11);
  add("c_i32_i", signed_sum, 0b11);
  if (Width < 16) add("_i32_iu", signed_sum, std::nullopt);
  add("_u32_u",
      saturable_op<u32>([](i32 a, i32 b, u32 c,
                           Constants masks) { return integer_products<Width>(a, b, masks) + c; },
                        {}),
      0);
}

// The constant says whether subnormals are flushed.
template <class Element>
WAVECHECK_INLINE float nearest_dot(Pair<Element> a, Pair<Element> b, float c, Constants flushes) {
  const auto input = [&](auto x) WAVECHECK_INLINE_LAMBDA {
    constexpr float kLeast = std::is_same_v<decltype(x), Half> ? 0x1p-14F : 0x1p-126F;
    return flushes.first != 0 && std::abs(float{x}) < kLeast ? 0.0F : float{x};
  };
  const double low = multiply<double>(input(a.low()), input(b.low()));
  const double high = multiply<double>(input(a.high()), input(b.high()));
  return static_cast<float>(add<double>(add(low, high), input(c)));
}

// The constant is the address of a LaneDot.
const Step* multiply_lanes(Wave& wave, const Step* step) {
  const bool stages = step->masked && wave.exec() != wave.all_lanes;
  for (u32 first = 0; first < wave.lane_count; first += 32)
    std::bit_cast<const matrix::LaneDot*>(step->constant[0])
        ->multiply({wave.row(step->src[0]) + first, wave.row(step->src[1]) + first,
                    wave.row(step->src[2]) + first,
                    wave.row(stages ? kStagingRows : step->dst) + first});
  return stages ? wave.merge(wave, step, 1) : step + 1;
}

Type packed_type(const Format& format) {
  if (format.bits == 8) return format == number::kFp8 ? Type::fp8_quad : Type::bf8_quad;
  return format == number::kFp16 ? Type::f16_pair : Type::bf16_pair;
}

struct FloatDot {
  Format a, b, result;

  [[nodiscard]] Type factor_type() const { return a.bits == 8 ? Type::u32 : packed_type(a); }

  // C and the result are f32. MODE plays no part.
  void compute_into(Lowering& lowering, Row dst, const Sources& sources) const {
    static constexpr Function kHalves = lane_function(
        [](Pair<Half> x, Pair<Half> y, float c, Constants k) { return nearest_dot(x, y, c, k); });
    static constexpr Function kBfloats =
        lane_function([](Pair<Bfloat> x, Pair<Bfloat> y, float c, Constants k) {
          return nearest_dot(x, y, c, k);
        });
    const Target& target = lowering.target();
    if (is_matrix_step(target)) {
      if (const std::string_view doubt = target.matrix_cores.summation_doubt; !doubt.empty())
        lowering.approximate("one step of the target's WMMA; " + std::string(doubt));
      const auto* dot = lowering.keep(
          matrix::LaneDot(target.matrix_cores.summation, a, b, result, lowering.level()));
      const Function lanes{{{multiply_lanes, multiply_lanes, multiply_lanes}},
                           Type::f32,
                           false,
                           {packed_type(a), packed_type(b), Type::f32}};
      wave::compute_into(lowering, dst, lanes, sources, {std::bit_cast<u64>(dot)});
      return;
    }
    if (a.bits != 16 || result.bits != 32) not_modelled("this instruction");
    lowering.approximate("the exact sum, rounded once; how the hardware rounds is not measured");
    wave::compute_into(lowering, dst, a == number::kFp16 ? kHalves : kBfloats, sources,
                       {target.dot_rounding == DotRounding::once_flushing ? 1U : 0U});
  }
};

void lower_f32_dot(Lowering& lowering, const FloatDot& dot) {
  lowering.accept({"clamp"});  // has no effect, and the device library always sets it
  const bool as_matrix = is_matrix_step(lowering.target());
  const Negations negations = negations_of(lowering);
  if (dot.a.bits == 8 && ((negations.low | negations.high) & 3) != 0)
    not_modelled("negating 8-bit floats");
  if (!as_matrix && (negations.high & ~negations.low) >> 2 != 0)
    not_modelled("neg_hi alone on the addend");

  Factors factors(lowering);
  Sources sources = factors.read(dot.factor_type(), negations, true,
                                 as_matrix && (factors.accumulates() || dot.a == number::kBf16));
  sources[2] = change_sign(lowering, operand_rows(lowering, factors.addend(), Type::f32), Type::f32,
                           as_matrix && negations.high >> 2 != 0, negations.low >> 2 != 0);
  dot.compute_into(lowering, lowering.write_rows(lowering.operand(0), 1), sources);
  factors.finish();
}

void lower_16_bit_dot(Lowering& lowering, const FloatDot& dot) {
  static constexpr Function kFromHalf = lane_function([](Half x) { return float{x}; });
  static constexpr Function kFromBfloat = lane_function([](Bfloat x) { return float{x}; });
  static constexpr Function kToHalf = lane_function([](float x) { return Half{x}; });
  const bool f16 = dot.result == number::kFp16;
  if (f16 && lowering.mode().saturates_small_floats())
    not_modelled("a 16-bit result under MODE.FP16_OVFL");

  Factors factors(lowering);
  Sources sources = factors.read(dot.factor_type(), {}, false, true);
  const Row addend = vector_source(lowering, factors.addend(), 2, f16 ? Type::f16 : Type::bf16);
  sources[2] = compute(lowering, f16 ? kFromHalf : kFromBfloat, {addend});
  const Row sum = lowering.temporary_rows();
  dot.compute_into(lowering, sum, sources);

  const isa::Operand& result = lowering.operand(0);
  const bool high =
      result.half == isa::Operand::Half::high || lowering.bit_list("op_sel") >> 3 != 0;
  insert(lowering, lowering.write_rows(result, 1),
         f16 ? compute(lowering, kToHalf, {sum}) : extract(lowering, sum, kHighHalf),
         high ? kHighHalf : kLowHalf, lowering.read_rows(result, 1));
  factors.finish();
}

void add_float_dots(InstructionSet& set) {
  using number::format_named;
  for (const char* name : {"f16", "bf16"}) {
    const Format& format = format_named(name);
    for (const char* form : {"v_dot2_f32_", "v_dot2c_f32_", "v_dot2acc_f32_"})
      set.add(std::string(form) + name, [format](Lowering& lowering) {
        lower_f32_dot(lowering, {format, format, number::kFp32});
      });
    set.add(std::string("v_dot2_") + name + "_" + name,
            [format](Lowering& lowering) { lower_16_bit_dot(lowering, {format, format, format}); });
  }
  for (const char* a : {"fp8", "bf8"})
    for (const char* b : {"fp8", "bf8"})
      set.add(std::string("v_dot4_f32_") + a + "_" + b, [a, b](Lowering& lowering) {
        lower_f32_dot(lowering, {format_named(a), format_named(b), number::kFp32});
      });
}

}  // namespace

void add_vector_dot(InstructionSet& set) {
  add_float_dots(set);
  add_integer_dots<16>(set);
  add_integer_dots<8>(set);
  add_integer_dots<4>(set);
}

}  // namespace wavecheck::wave
