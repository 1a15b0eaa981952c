// What MODE and the output modifiers do to a vector instruction.
#include <xmmintrin.h>

#include <algorithm>

#include "model/wave/alu/lanewise.hpp"

namespace wavecheck::wave {
namespace {

// One function for each float type.
struct ForFloats {
  Function f16, f32, f64;

  const Function& operator[](Type type) const {
    return type == Type::f16 ? f16 : type == Type::f32 ? f32 : f64;
  }
};

template <class Body>
constexpr ForFloats for_floats(Body, Spread spread = passing()) {
  return {lane_function([](Half x, Constants k) -> Half { return Body{}(x, k); }, spread),
          lane_function([](float x, Constants k) -> float { return Body{}(x, k); }, spread),
          lane_function([](double x, Constants k) -> double { return Body{}(x, k); }, spread)};
}

constexpr ForFloats kFlush = for_floats([](auto x, Constants) { return flushed(x); });
constexpr ForFloats kQuieten = for_floats([](auto x, Constants) { return quieted(x); });

// The constant is 1 if NaN becomes zero.
constexpr auto kToUnitRange = []<class T>(T x, Constants clamps_nan) {
  if (is_nan(x)) return clamps_nan.first != 0 ? T{0.0F} : x;
  return x > 1 ? T{1.0F} : x > 0 ? x : T{0.0F};
};
constexpr ForFloats kClamp = for_floats(kToUnitRange);
constexpr Function kClampBfloat = lane_function([](Bfloat x, Constants clamps_nan) {
  return nearest_bfloat(kToUnitRange(float{x}, clamps_nan));
});

constexpr Function kFlushPair = lane_function(
    [](Pair<Half> x) { return joined(flushed(x.low()).bits, flushed(x.high()).bits); });

// The constant is the exponent of the factor. A zero or denormal becomes +0, and what would
// underflow a zero of its own sign.
constexpr ForFloats kScale = for_floats(
    []<class T>(T x, Constants factor) {
      const auto exponent = static_cast<i32>(factor.first);
      const T product = x * power_of_two<float>(exponent);
      if (exponent_field(x) == 0) return T{0.0F};
      return exponent_field(x) + exponent == 0 ? with_sign<T>(0, is_negative(x)) : product;
    },
    {});

const Step* set_host_rounding(Wave&, const Step* step) {
  constexpr std::array<unsigned, 4> kHostModes{_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN,
                                               _MM_ROUND_TOWARD_ZERO};
  _MM_SET_ROUNDING_MODE(kHostModes[step->constant[0]]);
  return step + 1;
}

i32 output_exponent(Lowering& lowering) {
  const i64 factor = lowering.number("mul", 1);
  return lowering.flag("div") ? -1 : std::countr_zero(static_cast<u64>(factor));
}

// One pass over the lanes: the function itself, or something that is then done to its result.
struct Stage {
  const Function* function;
  Constants constants{};
  Mode::Rounding rounding = Mode::Rounding::nearest_even;
  bool saturates = false;
};

bool is_integer(Type type) {
  return type == Type::flag || type == Type::u16 || type == Type::u32 || type == Type::u64 ||
         is_signed(type);
}

bool has_halves(Type type) { return type == Type::f16 || type == Type::f16_pair; }

bool in_ieee_mode(const Lowering& lowering) {
  return lowering.target().has_ieee_mode() && lowering.mode().ieee();
}

// Before gfx12, IEEE mode turns `mul` and `div` off, and so does keeping denormals.
bool scales_output(const Lowering& lowering, bool flushes) {
  return !lowering.target().has_ieee_mode() || (flushes && !lowering.mode().ieee());
}

Stage main_stage(const Lowering& lowering, const VectorOp& op) {
  const Mode mode = lowering.mode();
  const Type type = op.function.result;
  Stage stage{&op.function, op.traits.constants};
  if (op.traits.sees_setting) stage.constants = {mode.bits, lowering.target().extremes_keep_bits};
  if (op.traits.rounds_source)
    stage.rounding = mode.rounding(bits_of(op.function.sources[0]));
  else if ((is_float(type) || has_halves(type)) && !op.traits.own_rounding)
    stage.rounding = mode.rounding(has_halves(type) ? 16 : bits_of(type));
  stage.saturates = has_halves(type) && mode.saturates_small_floats() && !op.traits.own_rounding;
  return stage;
}

std::vector<Stage> output_stages(Lowering& lowering, const VectorOp& op) {
  const Mode mode = lowering.mode();
  const Type type = op.function.result;
  const Constants clamps_nan{mode.clamps_nan() || !lowering.target().has_ieee_mode() ? 1U : 0U};
  std::vector<Stage> stages;
  if (type == Type::bf16 && lowering.flag("clamp")) stages.push_back({&kClampBfloat, clamps_nan});
  if (type == Type::f16_pair && !mode.keeps_denormal_outputs(16) && !op.traits.own_denormals)
    stages.push_back({&kFlushPair});
  if (!is_float(type)) return stages;

  const bool flushes = !mode.keeps_denormal_outputs(bits_of(type));
  if (flushes) stages.push_back({&kFlush[type]});
  if (const i32 exponent = output_exponent(lowering);
      exponent != 0 && scales_output(lowering, flushes)) {
    // The unit for transcendentals overflows to infinity under every rounding mode.
    const bool transcendental = op.traits.own_rounding && !op.traits.bound.empty();
    stages.push_back({&kScale[type],
                      {static_cast<u64>(exponent)},
                      transcendental ? Mode::Rounding::nearest_even : mode.rounding(bits_of(type)),
                      has_halves(type) && mode.saturates_small_floats()});
  }
  if (lowering.flag("clamp")) stages.push_back({&kClamp[type], clamps_nan});
  return stages;
}

Row compute_rounded(Lowering& lowering, Row dst, const Stage& stage, const Sources& sources,
                    Mode::Rounding rounding) {
  const bool directed = rounding != Mode::Rounding::nearest_even;
  if (directed) lowering.emit({.run = set_host_rounding, .constant = {static_cast<u64>(rounding)}});
  const Row carry = compute_into(lowering, dst, *stage.function, sources, stage.constants);
  if (directed) lowering.emit({.run = set_host_rounding});
  return carry;
}

// Under MODE.FP16_OVFL a half that overflows becomes the greatest finite one, and a true infinity
// stays. Rounding toward zero tells the two apart.
Row compute_stage(Lowering& lowering, Row dst, const Stage& stage, const Sources& sources) {
  if (!stage.saturates) return compute_rounded(lowering, dst, stage, sources, stage.rounding);
  static constexpr Function kFinite = lane_function(
      [](Pair<Half> rounded, Pair<Half> cut) {
        return joined((is_infinite(rounded.low()) ? cut : rounded).low().bits,
                      (is_infinite(rounded.high()) ? cut : rounded).high().bits);
      },
      bitwise());
  const Sources both{lowering.temporary_rows(), lowering.temporary_rows()};
  compute_rounded(lowering, both[0], stage, sources, stage.rounding);
  compute_rounded(lowering, both[1], stage, sources, Mode::Rounding::toward_zero);
  return compute_into(lowering, dst, kFinite, both);
}

// Accepts modifiers that have no effect: the card scales no integer result, and clamps only those
// that have a saturating form.
void accept_idle_modifiers(Lowering& lowering, const VectorOp& op) {
  const bool all_integers =
      is_integer(op.function.result) && std::ranges::all_of(op.function.sources, [](Type type) {
        return type == Type::none || is_integer(type);
      });
  if (all_integers || op.traits.in_range || op.function.result == Type::flag)
    lowering.accept({"clamp", "mul", "div"});
}

void prepare_inputs(Lowering& lowering, const VectorOp& op, Sources& sources) {
  for (u32 i = 0; i < op.function.source_count(); ++i) {
    const Type type = op.function.sources[i];
    if (!is_float(type)) continue;
    if (!lowering.mode().keeps_denormal_inputs(bits_of(type)) && !op.traits.own_denormals)
      sources[i] = compute(lowering, kFlush[type], {sources[i]});
    if (!in_ieee_mode(lowering) && op.traits.selects_number)
      sources[i] = compute(lowering, kQuieten[type], {sources[i]});
  }
}

}  // namespace

Row compute_under_mode(Lowering& lowering, Row dst, const VectorOp& op, Sources sources) {
  prepare_inputs(lowering, op, sources);
  if (!op.traits.bound.empty()) lowering.approximate(op.traits.bound);
  accept_idle_modifiers(lowering, op);
  if (op.clamped.run && lowering.flag("clamp"))
    return compute_into(lowering, dst, op.clamped, sources, op.traits.constants);

  const std::vector<Stage> stages = output_stages(lowering, op);
  const Row raw = stages.empty() ? dst : lowering.temporary_rows(dwords_of(op.function.result));
  const Row carry = compute_stage(lowering, raw, main_stage(lowering, op), sources);
  for (const Stage& stage : stages)
    compute_stage(lowering, &stage == &stages.back() ? dst : raw, stage, {raw});
  return carry;
}

}  // namespace wavecheck::wave
