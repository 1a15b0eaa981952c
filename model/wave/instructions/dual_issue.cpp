// VOPD: two instructions at once. Both read their sources before either writes.
#include <algorithm>

#include "model/wave/alu/rows.hpp"
#include "model/wave/instructions/chapters.hpp"

namespace wavecheck::wave {
namespace {

bool overlap(const isa::Operand& a, const isa::Operand& b) {
  return a.kind == b.kind && a.index < b.index + b.count && b.index < a.index + a.count;
}

void lower_both(Lowering& lowering) {
  const auto& parts = lowering.instruction().parts;
  if (parts.size() != 2 || parts[0].operands.empty()) not_modelled("this form");
  lowering.effects().is_dual = true;
  const auto lower = [&](const isa::Instruction& part, std::optional<Row> diverted) {
    lowering.lower_part(part, instruction_set().meaning_of(part.mnemonic), diverted);
  };
  const isa::Operand& result = parts[0].operands[0];
  std::optional<Row> held;
  if (std::ranges::any_of(parts[1].operands,
                          [&](const isa::Operand& operand) { return overlap(operand, result); }))
    held = lowering.temporary_rows(result.count);
  lower(parts[0], held);
  lower(parts[1], std::nullopt);
  if (held) copy_rows(lowering, lowering.write_rows(result, result.count), *held, result.count);
}

}  // namespace

void add_dual_issue(InstructionSet& set) { set.add("v_dual_*", lower_both); }

}  // namespace wavecheck::wave
