// Scalar floats. Each is the vector instruction of its name, in one lane.
#include <fmt/core.h>

#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/instructions/chapters.hpp"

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

void lower_as_vector(Lowering& lowering) {
  for (const isa::Operand& operand : lowering.instruction().operands)
    if (operand.text.starts_with("exec")) not_modelled("EXEC as a float");
  lowering.accept({"clamp", "mul", "div"});
  const isa::Instruction twin = vector_twin_of(lowering.instruction());
  in_first_lane(lowering,
                [&] { lowering.lower_part(twin, instruction_set().meaning_of(twin.mnemonic)); });
}

}  // namespace

void add_scalar_float(InstructionSet& set) {
  std::string names =
      "s_fmaak_f32 s_fmamk_f32 s_cvt_f32_i32 s_cvt_f32_u32 s_cvt_i32_f32 s_cvt_u32_f32 "
      "s_cvt_f16_f32 s_cvt_f32_f16 s_cvt_hi_f32_f16 s_cvt_pk_rtz_f16_f32";
  for (const char* operation :
       {"s_add",     "s_sub",     "s_mul",     "s_fmac",    "s_min",     "s_max",     "s_min_num",
        "s_max_num", "s_minimum", "s_maximum", "s_ceil",    "s_floor",   "s_trunc",   "s_rndne",
        "s_cmp_lt",  "s_cmp_eq",  "s_cmp_le",  "s_cmp_gt",  "s_cmp_lg",  "s_cmp_ge",  "s_cmp_o",
        "s_cmp_u",   "s_cmp_nge", "s_cmp_nlg", "s_cmp_ngt", "s_cmp_nle", "s_cmp_neq", "s_cmp_nlt"})
    names += fmt::format(" {0}_f16 {0}_f32", operation);
  set.add(names, lower_as_vector);
  for (const char* operation : {"exp", "log", "rcp", "rsq", "sqrt"})
    set.add(fmt::format("v_s_{0}_f16 v_s_{0}_f32", operation), lower_as_vector, Unit::vector);
}

}  // namespace wavecheck::wave
