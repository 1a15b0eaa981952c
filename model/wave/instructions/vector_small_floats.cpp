// Conversions to and from 8-bit floats, which are FNUZ on gfx942 and OCP elsewhere.
#include "model/number/rounding.hpp"
#include "model/wave/alu/lanewise.hpp"

namespace wavecheck::wave {
namespace {

// The functions' first constant is an index into this, and the second says whether to saturate.
constexpr std::array kFormats{number::kFp8, number::kBf8, number::kFp8Fnuz, number::kBf8Fnuz};

Constants format_of(const Lowering& lowering) {
  const bool bf8 = lowering.instruction().mnemonic.find("bf8") != std::string::npos;
  return {(lowering.target().fp8 == Fp8Kind::fnuz ? 2U : 0U) + (bf8 ? 1U : 0U),
          lowering.mode().saturates_small_floats() ? 1U : 0U};
}

[[gnu::noinline]] u32 narrow(float x, Constants how, number::Rounding rounding, u32 random = 0) {
  const auto overflow =
      how.second != 0 ? number::Overflow::saturate_finite : number::Overflow::propagate;
  return static_cast<u32>(number::encode(kFormats[how.first], x, rounding, overflow, random));
}

[[gnu::noinline]] float widen(u32 code, Constants how) {
  return static_cast<float>(number::decode(kFormats[how.first], code & 0xff));
}

InstructionSet::Lower widening(const VectorOp& op) {
  return [op](Lowering& lowering) {
    VectorOp chosen = op;
    chosen.traits.constants = format_of(lowering);
    lower_vector(lowering, chosen);
  };
}

// The result replaces a field of `width` bits, which op_sel's bits from the third on choose.
InstructionSet::Lower narrowing(const VectorOp& op, u32 width) {
  return [op, width](Lowering& lowering) {
    if (lowering.mode().indexes_registers()) not_modelled("this conversion on indexed registers");
    VectorOp chosen = op;
    chosen.traits.constants = format_of(lowering);
    Sources sources{};
    for (u32 i = 0; i < 2; ++i)
      sources[i] = vector_source(lowering, lowering.operand(i + 1), i, op.function.sources[i]);
    const Row result = lowering.temporary_rows();
    compute_under_mode(lowering, result, chosen, sources);
    const Field field{(lowering.bit_list("op_sel") >> 2) * width, width};
    if (field.offset >= 32) not_modelled("this op_sel");
    insert(lowering, lowering.write_rows(lowering.operand(0), 1), result, field,
           lowering.read_rows(lowering.operand(0), 1));
  };
}

}  // namespace

void add_vector_small_floats(InstructionSet& set) {
  using enum number::Rounding;
  set.add("v_cvt_f32_fp8 v_cvt_f32_bf8",
          widening(vector_op([](u32 a, Constants how) { return widen(a, how); },
                             {.spread = any_used()})));
  set.add("v_cvt_pk_f32_fp8 v_cvt_pk_f32_bf8", widening(vector_op([](u16 a, Constants how) {
            return to_bits(widen(a, how)) | u64{to_bits(widen(a >> 8, how))} << 32;
          })));
  set.add("v_cvt_pk_fp8_f32 v_cvt_pk_bf8_f32",
          narrowing(vector_op(
                        [](float a, float b, Constants how) {
                          return static_cast<u16>(narrow(a, how, nearest_even) |
                                                  narrow(b, how, nearest_even) << 8);
                        },
                        {.spread = halves()}),
                    16));
  set.add(
      "v_cvt_sr_fp8_f32 v_cvt_sr_bf8_f32",
      narrowing(vector_op([](float a, u32 random,
                             Constants how) { return narrow(a, how, stochastic, random); },
                          {.bound = "within 1 ulp: how the random bits are used is not measured"}),
                8));
}

}  // namespace wavecheck::wave
