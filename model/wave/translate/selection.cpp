#include "model/wave/translate/selection.hpp"

#include <bit>
#include <optional>
#include <utility>

#include "model/wave/state/chain.hpp"

namespace wavecheck::wave {
namespace {

constexpr i32 kLargestFloat = 0x7f7f'ffff;  // as bits; the next is infinity

// Of the forms that the sources allow, the one that takes most of them as uniform.
u32 best_form(const FusedForms& forms, const TypedStep& step) {
  u32 uniform = 0;
  for (u32 i = 0; i < step.sources.size(); ++i) uniform |= u32{step.sources[i].is_uniform()} << i;
  std::optional<u32> best;
  for (u32 form = 0; form <= uniform; ++form)
    if ((form & ~uniform) == 0 && forms.by_uniform[form] != nullptr &&
        (!best || std::popcount(form) > std::popcount(*best)))
      best = form;
  return best.value();
}

void append_fused(std::vector<Step>& steps, TypedStep step, const FusedTable& table) {
  const FusedForms& forms = table[step.op];
  if (forms.commutes && step.sources[0].is_rows() && step.sources[1].is_uniform())
    std::swap(step.sources[0], step.sources[1]);
  const u32 form = best_form(forms, step);
  const bool is_alike =
      step.has_alike_lanes && forms.alike != nullptr && form == forms.alike_uniform;
  Step fused{.run = is_alike ? forms.alike : forms.by_uniform[form],
             .dst = step.result.first,
             .carry = step.flags.first,
             .inverted = step.inverted,
             .data = step.unfused,
             .operation = step.plain.operation};
  FusedConstants constants{};
  for (u32 i = 0; i < step.sources.size(); ++i) {
    StepOperand source = step.sources[i];
    if (source.is_uniform() && (form >> i & 1) == 0) {
      const auto rows = StepOperand::in_rows(kProbeRows + 2 * i, source.dwords);
      append_fused(steps,
                   {.plain = step.plain,
                    .op = source.dwords == 2 ? Op::copy_pair : Op::copy,
                    .sources = {source},
                    .result = rows},
                   table);
      source = rows;
    }
    fused.src[i] = source.first;
    constants[i] = source.constant;
  }
  // Every float step gives up on a NaN, and a watched one on an infinity too.
  constants.back() = step.is_watched() ? kLargestFloat : kLargestFloat + 1;
  fused.constant = std::bit_cast<decltype(fused.constant)>(constants);
  steps.push_back(fused);
}

}  // namespace

void append_selected(std::vector<Step>& steps, const TypedStep& step, const FusedTable* table) {
  if (step.is_fused()) return append_fused(steps, step, *table);
  Step& plain = steps.emplace_back(step.plain);
  if (!step.is_watched()) return;
  plain.run = kChained<run_watched>;
  plain.data = step.unfused;
}

SequencePart sequence_part_of(const TypedStep& step) {
  if (step.op < Op::scalar_move || step.flags != StepOperand{}) return {};
  if (step.op == Op::branch) return {step.op, step.sources[0].dwords};
  return {step.op, step.op == Op::scalar_and_save_exec ? step.exec.dwords : step.result.dwords};
}

}  // namespace wavecheck::wave
