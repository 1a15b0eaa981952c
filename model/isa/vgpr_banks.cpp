// Which operand of the text each of gfx1250's four bank fields applies to.
#include <algorithm>
#include <array>

#include "model/isa/instruction.hpp"

namespace wavecheck::isa {
namespace {

constexpr std::size_t kSources = 3;

bool names(const Instruction& instruction, std::initializer_list<std::string_view> pieces) {
  return std::ranges::any_of(pieces, [&](std::string_view piece) {
    return instruction.mnemonic.find(piece) != std::string::npos;
  });
}

bool returns_old_value(const Instruction& instruction) {
  return std::ranges::any_of(instruction.modifiers, [](const Modifier& modifier) {
    return modifier.name == "th" && modifier.text.ends_with("RETURN");
  });
}

// How many operands come before the first source.
std::size_t destinations_of(const Instruction& instruction) {
  const std::string& name = instruction.mnemonic;
  if (name.starts_with("v_cmpx")) return 0;
  if (name.starts_with("v_")) return names(instruction, {"_co_", "div_scale"}) ? 2 : 1;
  // A buffer's data counts as its destination, whichever way it goes.
  if (name.starts_with("buffer_")) return 1;
  const bool writes =
      names(instruction, {"load", "_rtn_", "permute", "swizzle", "append", "consume"});
  return writes || returns_old_value(instruction) ? 1 : 0;
}

}  // namespace

void select_vgpr_banks(Instruction& instruction, std::uint32_t banks) {
  for (Instruction& part : instruction.parts) select_vgpr_banks(part, banks);
  const std::size_t destinations = destinations_of(instruction);
  // These have data, which is the second source, but no address.
  const std::size_t skipped = names(instruction, {"store_addtid"}) ? 1 : 0;
  // Further operands, such as the scales of a matrix product, are always in the first bank.
  const std::size_t count =
      std::min(instruction.operands.size(), destinations + kSources - skipped);
  for (std::size_t i = 0; i < count; ++i) {
    Operand& operand = instruction.operands[i];
    const std::size_t field = i < destinations ? kSources : i - destinations + skipped;
    if (operand.kind == Operand::Kind::vgpr)
      operand.index = static_cast<std::uint16_t>(operand.index + 256 * (banks >> 2 * field & 3));
  }
}

}  // namespace wavecheck::isa
