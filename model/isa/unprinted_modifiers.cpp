#include "model/isa/unprinted_modifiers.hpp"

namespace wavecheck::isa {
namespace {

using Bits = std::uint64_t;

constexpr int kAbsAt = 8, kScaleAt = 59, kNegAt = 61;
constexpr Bits kAbs = Bits{7} << kAbsAt;
constexpr Bits kClamp = Bits{1} << 15;
constexpr Bits kScale = Bits{3} << kScaleAt;
constexpr Bits kNeg = Bits{7} << kNegAt;
// VOP3P's op_sel, neg_hi and neg_lo of the third source.
constexpr Bits kThirdPacked = Bits{1} << 13 | Bits{1} << 10 | Bits{1} << 63;

bool is_vop3(Bits bits) { return (bits >> 26 & 0x3f) == 0x35; }
bool is_vop3p(Bits bits) { return (bits >> 24 & 0xff) == 0xcc; }

bool is_vopd(Bits bits) { return (bits >> 26 & 0x3f) == 0x32; }

// A move in a dual issue ignores the field of a second source.
Bits idle_dual_fields(Bits bits) {
  constexpr Bits kMove = 8, kFirst = Bits{0xff} << 9, kSecond = kFirst << 32;
  return ((bits >> 22 & 15) == kMove ? kFirst : 0) | ((bits >> 17 & 31) == kMove ? kSecond : 0);
}

// Its register stands where others have `abs`.
bool has_carry_out(const std::string& name) {
  return name.find("_co_") != std::string::npos || name.starts_with("v_div_scale") ||
         name == "v_mad_u64_u32" || name == "v_mad_i64_i32";
}

bool restore_signs(Instruction& instruction) {
  const bool carries = has_carry_out(instruction.mnemonic);
  const std::size_t first = carries ? 2 : instruction.mnemonic.starts_with("v_cmpx") ? 0 : 1;
  bool restored = false;
  for (std::size_t i = 0; i < 3 && first + i < instruction.operands.size(); ++i) {
    Operand& source = instruction.operands[first + i];
    const bool neg = (instruction.bits >> kNegAt >> i & 1) != 0;
    const bool abs = !carries && (instruction.bits >> kAbsAt >> i & 1) != 0;
    restored |= neg != source.neg || abs != source.abs;
    source.neg = neg;
    source.abs = abs;
  }
  return restored;
}

void restore_output(Instruction& instruction, Bits hidden) {
  if ((hidden & kClamp) != 0) instruction.modifiers.push_back({.name = "clamp"});
  if (const Bits scale = hidden >> kScaleAt & 3; scale != 0)
    instruction.modifiers.push_back(
        {.name = scale == 3 ? "div" : "mul", .values = {scale == 2 ? 4 : 2}});
}

}  // namespace

std::array<Bits, 2> plainer_encodings(Bits bits) {
  if (is_vopd(bits)) return {bits & ~idle_dual_fields(bits), bits};
  if (!is_vop3(bits)) return {is_vop3p(bits) ? bits & ~kThirdPacked : bits, bits};
  const Bits plainer = bits & ~(kNeg | kScale | kClamp);
  return {plainer, plainer & ~kAbs};
}

bool restore_modifiers(Instruction& instruction, Bits hidden) {
  if (is_vop3p(instruction.bits)) return hidden == 0 || instruction.operands.size() == 3;
  if (!is_vop3(instruction.bits)) return true;
  if (instruction.mnemonic.starts_with("v_bitop3")) return hidden == 0;  // they are its table
  if ((hidden & kAbs) != 0 && has_carry_out(instruction.mnemonic)) return false;
  if (!restore_signs(instruction) && hidden == 0) return true;
  restore_output(instruction, hidden);
  instruction.modifiers.push_back({.name = std::string(kUnprinted)});
  instruction.text += " ; and modifiers that only its bits show";
  return true;
}

}  // namespace wavecheck::isa
