#include "model/wave/lowering/value_flow.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace wavecheck::wave {
namespace {

// The ISA names hundreds of sums and products by one scheme: unit, operation, type.
Accumulation accumulation_of(std::string_view name) {
  constexpr std::array<std::string_view, 9> kOperations{"add", "sub", "mul", "mad",     "mac",
                                                        "fma", "dot", "xor", "lshl_add"};
  if (!name.starts_with("v_") && !name.starts_with("s_")) return Accumulation::none;
  name.remove_prefix(name.starts_with("v_pk_") ? 5 : 2);
  if (std::ranges::none_of(kOperations, [&](auto start) { return name.starts_with(start); }))
    return Accumulation::none;
  const bool on_floats = name.ends_with("f16") || name.ends_with("f32") || name.ends_with("f64");
  return on_floats ? Accumulation::of_floats : Accumulation::of_integers;
}

Select select_of(const isa::Instruction& part, u32 mask_dwords) {
  const std::span operands = part.operands;
  if (part.mnemonic != "v_cndmask_b32" || part.extension != isa::Instruction::Extension::none ||
      operands.size() < 3)
    return {};
  const RegisterRange vcc{isa::Operand::Kind::scalar, isa::scalar::kVcc,
                          static_cast<u16>(mask_dwords)};
  const RegisterRange mask = operands.size() > 3 ? range_of(operands[3]) : vcc;
  if (mask.file != vcc.file) return {};
  return {range_of(operands[0]), range_of(operands[1]), range_of(operands[2]), mask};
}

// In `s_and` of two lane masks, each one selects between the other and zero.
std::array<Select, 2> selects_of_conjunction(const isa::Instruction& instruction) {
  const RegisterRange result = range_of(instruction.operands[0]);
  const RegisterRange a = range_of(instruction.operands[1]), b = range_of(instruction.operands[2]);
  const auto is_condition = [](RegisterRange range) {
    return range.file == isa::Operand::Kind::scalar && range.first != isa::scalar::kExec;
  };
  if (!is_condition(result) || !is_condition(a) || !is_condition(b)) return {};
  return {{{result, {}, b, a}, {result, {}, a, b}}};
}

}  // namespace

void declare_value_flow(const isa::Instruction& instruction, u32 mask_dwords, Effects& effects) {
  const std::span parts =
      instruction.parts.empty() ? std::span(&instruction, 1) : std::span(instruction.parts);
  for (std::size_t i = 0; i < std::min(parts.size(), effects.selects.size()); ++i) {
    effects.accumulation = std::max(effects.accumulation, accumulation_of(parts[i].mnemonic));
    effects.selects[i] = select_of(parts[i], mask_dwords);
  }
  if (instruction.mnemonic == (mask_dwords == 1 ? "s_and_b32" : "s_and_b64"))
    effects.selects = selects_of_conjunction(instruction);
}

}  // namespace wavecheck::wave
