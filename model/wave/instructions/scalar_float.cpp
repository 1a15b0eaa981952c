// Scalar floats. Each is the vector instruction of its name, in one lane.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/wave/alu/floats.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/instructions/chapters.hpp"
#include "model/wave/state/shadow.hpp"

namespace wavecheck::wave {
namespace {

isa::Instruction vector_twin_of(const isa::Instruction& scalar) {
  isa::Instruction twin = scalar;
  twin.mnemonic = "v_" + scalar.mnemonic.substr(scalar.mnemonic.find("s_") + 2);
  if (twin.mnemonic.starts_with("v_cmp"))
    twin.operands.insert(twin.operands.begin(),
                         {.kind = isa::Operand::Kind::scalar, .index = kScc, .count = 1});
  if (twin.mnemonic == "v_cvt_hi_f32_f16") {
    twin.mnemonic = "v_cvt_f32_f16";
    twin.operands.back().half = isa::Operand::Half::high;
  }
  return twin;
}

// Does the whole instruction and skips its other steps, unless a source is undefined or the result
// is no ordinary number.
template <class Body, class Result, class... Parameters>
struct Attempt {
  static const Step* run(Wave& wave, const Step* step) {
    const Result result = ScalarApplier<Body, Result, Parameters...>::evaluate(
        wave, step, std::index_sequence_for<Parameters...>{});
    if constexpr (std::is_same_v<Result, float>)
      if (!std::isfinite(result)) return step + 1;
    if (Shadow* shadow = wave.shadow) {
      if ((shadow->slots[step->src[0]] | shadow->slots[step->src[1]]) != 0 || shadow->floats.any())
        return step + 1;
      shadow->slots[step->dst] = 0;
    }
    write_scalar(wave, step->dst, result);
    return step + 1 + step->carry;
  }
};

// Whether the host's own arithmetic gives the result, as long as that is finite.
bool is_plain(const Lowering& lowering) {
  const Mode mode = lowering.mode();
  const isa::Instruction& instruction = lowering.instruction();
  return mode.rounding(32) == Mode::Rounding::nearest_even && mode.keeps_denormal_inputs(32) &&
         mode.keeps_denormal_outputs(32) && instruction.modifiers.empty() &&
         std::ranges::none_of(instruction.operands,
                              [](const isa::Operand& each) { return each.neg || each.abs; });
}

void lower_as_vector(Lowering& lowering) {
  for (const isa::Operand& operand : lowering.instruction().operands)
    if (operand.text.starts_with("exec")) not_modelled("EXEC as a float");
  lowering.accept({"clamp", "mul", "div"});
  const isa::Instruction twin = vector_twin_of(lowering.instruction());
  in_first_lane(lowering,
                [&] { lowering.lower_part(twin, instruction_set().meaning_of(twin.mnemonic)); });
}

// For frequent instructions. As with fused steps, the baseline level makes no attempt.
template <class Body>
InstructionSet::Lower with_attempt(Body) {
  return [](Lowering& lowering) {
    if (lowering.level() == CpuLevel::baseline || !is_plain(lowering))
      return lower_as_vector(lowering);
    Step attempt{.run = kChained<ApplierFor<Attempt, Body>::run>,
                 .dst = lowering.write_slots(lowering.operand(0), 1),
                 .src = {kZeroSlots, kZeroSlots}};
    for (std::size_t i = 0; i + 1 < lowering.operand_count(); ++i) {
      const ScalarSource source = lowering.read_scalar(lowering.operand(i + 1), Type::f32);
      attempt.src.at(i) = source.slot;
      attempt.constant.at(i) = source.constant;
    }
    lowering.attempt_before(attempt, [&] { lower_as_vector(lowering); });
  };
}

}  // namespace

void add_scalar_float(InstructionSet& set) {
  set.add("s_add_f32", with_attempt([](float a, float b) { return a + b; }));
  set.add("s_sub_f32", with_attempt([](float a, float b) { return a - b; }));
  set.add("s_mul_f32", with_attempt([](float a, float b) { return a * b; }));
  set.add("s_cvt_f32_i32", with_attempt([](i32 a) { return static_cast<float>(a); }));
  set.add("s_cvt_f32_u32", with_attempt([](u32 a) { return static_cast<float>(a); }));
  set.add("s_cvt_i32_f32", with_attempt([](float a) { return truncated<i32>(a); }));
  set.add("s_cvt_u32_f32", with_attempt([](float a) { return truncated<u32>(a); }));
  std::string names =
      "s_add_f16 s_sub_f16 s_mul_f16 s_fmaak_f32 s_fmamk_f32 s_cvt_f16_f32 s_cvt_f32_f16 "
      "s_cvt_hi_f32_f16 s_cvt_pk_rtz_f16_f32";
  for (const char* operation :
       {"s_fmac",    "s_min",     "s_max",     "s_min_num", "s_max_num", "s_minimum", "s_maximum",
        "s_ceil",    "s_floor",   "s_trunc",   "s_rndne",   "s_cmp_lt",  "s_cmp_eq",  "s_cmp_le",
        "s_cmp_gt",  "s_cmp_lg",  "s_cmp_ge",  "s_cmp_o",   "s_cmp_u",   "s_cmp_nge", "s_cmp_nlg",
        "s_cmp_ngt", "s_cmp_nle", "s_cmp_neq", "s_cmp_nlt"})
    names += fmt::format(" {0}_f16 {0}_f32", operation);
  set.add(names, lower_as_vector);
  for (const char* operation : {"exp", "log", "rcp", "rsq", "sqrt"})
    set.add(fmt::format("v_s_{0}_f16 v_s_{0}_f32", operation), lower_as_vector, Unit::vector);
}

}  // namespace wavecheck::wave
