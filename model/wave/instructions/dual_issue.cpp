// VOPD: two instructions at once. Both read their sources before either writes.
#include <algorithm>

#include "model/wave/alu/rows.hpp"
#include "model/wave/instructions/chapters.hpp"

namespace wavecheck::wave {
namespace {

bool uses_result(const isa::Instruction& user, const isa::Instruction& maker) {
  const isa::Operand& a = maker.operands[0];
  return std::ranges::any_of(user.operands, [&](const isa::Operand& b) {
    return a.kind == b.kind && a.index < b.index + b.count && b.index < a.index + a.count;
  });
}

void lower_both(Lowering& lowering) {
  const auto& parts = lowering.instruction().parts;
  if (parts.size() != 2 || parts[0].operands.empty() || parts[1].operands.empty())
    not_modelled("this form");
  lowering.effects().is_dual = true;
  const auto lower = [&](const isa::Instruction& part, std::optional<Row> diverted) {
    lowering.lower_part(part, instruction_set().meaning_of(part.mnemonic), diverted);
  };
  // The part whose result the other uses goes second. If each uses the other's, one is held back.
  const bool swapped = uses_result(parts[1], parts[0]) && !uses_result(parts[0], parts[1]);
  const isa::Instruction &first = parts[swapped ? 1 : 0], &second = parts[swapped ? 0 : 1];
  const isa::Operand& result = first.operands[0];
  std::optional<Row> held;
  if (uses_result(second, first)) held = lowering.temporary_rows(result.count);
  lower(first, held);
  lower(second, std::nullopt);
  if (held) copy_rows(lowering, lowering.write_rows(result, result.count), *held, result.count);
}

}  // namespace

void add_dual_issue(InstructionSet& set) { set.add("v_dual_*", lower_both); }

}  // namespace wavecheck::wave
