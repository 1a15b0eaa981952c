#include "model/wave/instructions/mixed_precision.hpp"

#include "model/wave/alu/dpp.hpp"
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

constexpr Function kFlushHalf = lane_function([](Half x) { return flushed(x); });

// op_sel_hi says which sources are 16 bits wide, and op_sel which half of the register.
void lower_mixed(Lowering& lowering, const Function& widen, const VectorOp& fma,
                 std::optional<Field> half_result) {
  if (lowering.mode().indexes_registers()) not_modelled("mixed precision on indexed registers");
  if (half_result)
    lowering.approximate("within 1 ulp: rounded once, though some sources say twice");
  const u32 halves = lowering.bit_list("op_sel_hi");
  Dpp dpp(lowering);
  Sources sources{};
  for (u32 i = 0; i < 3; ++i) {
    const bool half = (halves >> i & 1) != 0;
    sources[i] = vector_source(lowering, lowering.operand(i + 1), i,
                               half ? widen.sources[0] : Type::f32, i == 0 ? &dpp : nullptr);
    if (half && widen.sources[0] == Type::f16 && !lowering.mode().keeps_denormal_inputs(16))
      sources[i] = compute(lowering, kFlushHalf, {sources[i]});
    if (half) sources[i] = compute(lowering, widen, {sources[i]});
  }
  lowering.accept({"op_sel"});
  const Row dst = lowering.write_rows(lowering.operand(0), 1);
  const Row result = half_result ? lowering.temporary_rows() : dst;
  compute_under_mode(lowering, result, fma, sources);
  if (half_result)
    insert(lowering, dst, result, *half_result, lowering.read_rows(lowering.operand(0), 1));
  dpp.finish();
}

}  // namespace

void add_mixed_fma(InstructionSet& set, std::string_view whole, const std::string& narrow,
                   const VectorOp& widen, const VectorOp& narrowing_fma) {
  const auto add = [&](std::string_view name, const VectorOp& fma, std::optional<Field> half) {
    set.add(name, [=](Lowering& lowering) { lower_mixed(lowering, widen.function, fma, half); });
  };
  add(whole, vector_op(fused_as<Op::fma>([](float a, float b, float c) { return fused(a, b, c); })),
      std::nullopt);
  add("v_fma_mixlo_" + narrow, narrowing_fma, kLowHalf);
  add("v_fma_mixhi_" + narrow, narrowing_fma, kHighHalf);
}

}  // namespace wavecheck::wave
