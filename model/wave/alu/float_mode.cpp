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
constexpr ForFloats kClamp = for_floats([]<class T>(T x, Constants clamps_nan) {
  if (is_nan(x)) return clamps_nan.first != 0 ? T{0.0F} : x;
  return x > 1 ? T{1.0F} : x > 0 ? x : T{0.0F};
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

std::vector<Stage> output_stages(Lowering& lowering, Type type) {
  const Mode mode = lowering.mode();
  const bool flushes = !mode.keeps_denormal_outputs(bits_of(type));
  std::vector<Stage> stages;
  if (flushes) stages.push_back({&kFlush[type], {}});
  // The hardware ignores `mul` and `div` in IEEE mode, and while it keeps denormals.
  if (const i32 exponent = output_exponent(lowering); exponent != 0 && flushes && !mode.ieee())
    stages.push_back({&kScale[type], {static_cast<u64>(exponent)}});
  if (lowering.flag("clamp")) stages.push_back({&kClamp[type], {mode.clamps_nan() ? 1U : 0U}});
  return stages;
}

void prepare_inputs(Lowering& lowering, const VectorOp& op, Sources& sources) {
  for (u32 i = 0; i < op.function.source_count(); ++i) {
    const Type type = op.function.sources[i];
    if (!is_float(type)) continue;
    if (!lowering.mode().keeps_denormal_inputs(bits_of(type)) && !op.traits.own_denormals)
      sources[i] = compute(lowering, kFlush[type], {sources[i]});
    if (!lowering.mode().ieee() && op.traits.selects_number)
      sources[i] = compute(lowering, kQuieten[type], {sources[i]});
  }
}

}  // namespace

Row compute_under_mode(Lowering& lowering, Row dst, const VectorOp& op, Sources sources) {
  prepare_inputs(lowering, op, sources);
  if (!op.traits.bound.empty()) lowering.approximate(op.traits.bound);
  const Type type = op.function.result;
  if (!is_float(type)) {
    const bool saturates = op.clamped.run && lowering.flag("clamp");
    return compute_into(lowering, dst, saturates ? op.clamped : op.function, sources,
                        op.traits.constants);
  }
  if (type == Type::f16 && lowering.mode().saturates_small_floats())
    not_modelled("a 16-bit result under MODE.FP16_OVFL");

  const std::vector<Stage> stages = output_stages(lowering, type);
  const Row raw = stages.empty() ? dst : lowering.temporary_rows(dwords_of(type));
  const Mode::Rounding rounding = lowering.mode().rounding(bits_of(type));
  const bool directed = rounding != Mode::Rounding::nearest_even && !op.traits.own_rounding;
  if (directed) lowering.emit({.run = set_host_rounding, .constant = {static_cast<u64>(rounding)}});
  const Row carry = compute_into(lowering, raw, op.function, sources, op.traits.constants);
  if (directed) lowering.emit({.run = set_host_rounding});
  for (const Stage& stage : stages)
    compute_into(lowering, &stage == &stages.back() ? dst : raw, *stage.function, {raw},
                 stage.constants);
  return carry;
}

}  // namespace wavecheck::wave
