// What MODE and the output modifiers do to a vector instruction.
#include <xmmintrin.h>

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
constexpr ForFloats for_floats(Body) {
  return {lane_function([](Half x, Constants k) -> Half { return Body{}(x, k); }),
          lane_function([](float x, Constants k) -> float { return Body{}(x, k); }),
          lane_function([](double x, Constants k) -> double { return Body{}(x, k); })};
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

// The constant is the exponent of the factor. A zero or denormal result becomes +0.
constexpr ForFloats kScale = for_floats([]<class T>(T x, Constants exponent) {
  const T product = x * power_of_two<float>(static_cast<i32>(exponent.first));
  return exponent_field(product) == 0 ? T{0.0F} : product;
});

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

struct Stage {
  const Function* function;
  Constants constants;
};

bool in_ieee_mode(const Lowering& lowering) {
  return lowering.target().has_ieee_mode() && lowering.mode().ieee();
}

// IEEE mode turns `mul` and `div` off. So does keeping denormals, before gfx11.
bool scales_output(const Lowering& lowering, bool flushes) {
  return !in_ieee_mode(lowering) && (flushes || lowering.target().major >= 11);
}

std::vector<Stage> output_stages(Lowering& lowering, Type type) {
  const Mode mode = lowering.mode();
  const Constants clamps_nan{mode.clamps_nan() || !lowering.target().has_ieee_mode() ? 1U : 0U};
  std::vector<Stage> stages;
  if (type == Type::bf16 && lowering.flag("clamp")) stages.push_back({&kClampBfloat, clamps_nan});
  if (!is_float(type)) return stages;

  const bool flushes = !mode.keeps_denormal_outputs(bits_of(type));
  if (flushes) stages.push_back({&kFlush[type], {}});
  if (const i32 exponent = output_exponent(lowering);
      exponent != 0 && scales_output(lowering, flushes))
    stages.push_back({&kScale[type], {static_cast<u64>(exponent)}});
  if (lowering.flag("clamp")) stages.push_back({&kClamp[type], clamps_nan});
  return stages;
}

Row compute_rounded(Lowering& lowering, Row dst, const VectorOp& op, const Sources& sources,
                    Mode::Rounding rounding) {
  const bool directed = rounding != Mode::Rounding::nearest_even;
  if (directed) lowering.emit({.run = set_host_rounding, .constant = {static_cast<u64>(rounding)}});
  const Row carry = compute_into(lowering, dst, op.function, sources, op.traits.constants);
  if (directed) lowering.emit({.run = set_host_rounding});
  return carry;
}

// Under MODE.FP16_OVFL a half that overflows becomes the greatest finite one, and a true infinity
// stays. Rounding toward zero tells the two apart.
void compute_saturated(Lowering& lowering, Row dst, const VectorOp& op, const Sources& sources,
                       Mode::Rounding rounding) {
  static constexpr Function kFinite = lane_function(
      [](Pair<Half> rounded, Pair<Half> cut) {
        return joined((is_infinite(rounded.low()) ? cut : rounded).low().bits,
                      (is_infinite(rounded.high()) ? cut : rounded).high().bits);
      },
      bitwise());
  const Sources both{lowering.temporary_rows(), lowering.temporary_rows()};
  compute_rounded(lowering, both[0], op, sources, rounding);
  compute_rounded(lowering, both[1], op, sources, Mode::Rounding::toward_zero);
  compute_into(lowering, dst, kFinite, both);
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
  const Type type = op.function.result;
  if (op.traits.in_range) lowering.accept({"clamp"});
  if (op.clamped.run && lowering.flag("clamp"))
    return compute_into(lowering, dst, op.clamped, sources, op.traits.constants);

  const std::vector<Stage> stages = output_stages(lowering, type);
  const Row raw = stages.empty() ? dst : lowering.temporary_rows(dwords_of(type));
  const bool halves = type == Type::f16 || type == Type::f16_pair;
  const Mode::Rounding rounding = (is_float(type) || halves) && !op.traits.own_rounding
                                      ? lowering.mode().rounding(halves ? 16 : bits_of(type))
                                      : Mode::Rounding::nearest_even;
  Row carry = kZeroRow;
  if (halves && lowering.mode().saturates_small_floats())
    compute_saturated(lowering, raw, op, sources, rounding);
  else
    carry = compute_rounded(lowering, raw, op, sources, rounding);
  for (const Stage& stage : stages)
    compute_into(lowering, &stage == &stages.back() ? dst : raw, *stage.function, {raw},
                 stage.constants);
  return carry;
}

}  // namespace wavecheck::wave
