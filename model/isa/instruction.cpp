#include "model/isa/instruction.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>
#include <optional>

namespace wavecheck::isa {
namespace {

using llvm::StringRef;

constexpr StringRef kDualPrefix = "v_dual_";

struct NamedRegister {
  StringRef name;
  std::uint16_t index;
};
constexpr std::array kRegisterPairs{NamedRegister{"vcc", scalar::kVcc},
                                    NamedRegister{"exec", scalar::kExec},
                                    NamedRegister{"flat_scratch", scalar::kFlatScratch},
                                    NamedRegister{"xnack_mask", scalar::kXnackMask}};
constexpr std::array kSingleRegisters{NamedRegister{"m0", scalar::kM0},
                                      NamedRegister{"src_scc", scalar::kScc}};

// Takes the text up to the next comma or space outside brackets.
StringRef take_token(StringRef& text) {
  int depth = 0;
  const StringRef token = text.take_until([&depth](char c) {
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    return depth <= 0 && (c == ',' || c == ' ');
  });
  text = text.drop_front(token.size()).ltrim(' ');
  return token;
}

bool unwrap(StringRef& text, StringRef open, StringRef close) {
  StringRef inner = text;
  if (!inner.consume_front(open) || !inner.consume_back(close)) return false;
  text = inner;
  return true;
}

std::optional<std::int64_t> parse_integer(StringRef text) {
  const bool negative = text.consume_front("-");
  std::uint64_t magnitude = 0;
  if (text.getAsInteger(0, magnitude)) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude);
}

bool set_register(Operand& operand, Operand::Kind kind, unsigned index, unsigned count) {
  operand.kind = kind;
  operand.index = static_cast<std::uint16_t>(index);
  operand.count = static_cast<std::uint16_t>(count);
  return true;
}

// "v3" or "v[2:5]" for the prefix "v".
bool parse_numbered(StringRef text, StringRef prefix, Operand::Kind kind, unsigned base,
                    Operand& operand) {
  if (!text.consume_front(prefix)) return false;
  unwrap(text, "[", "]");
  const auto [first_text, last_text] = text.split(':');
  std::uint16_t first = 0;
  if (first_text.getAsInteger(10, first)) return false;
  std::uint16_t last = first;
  if (!last_text.empty() && (last_text.getAsInteger(10, last) || last < first)) return false;
  return set_register(operand, kind, base + first, last - first + 1U);
}

bool parse_register(StringRef text, Operand& operand) {
  using enum Operand::Kind;
  for (const auto& [name, index] : kSingleRegisters)
    if (text == name) return set_register(operand, scalar, index, 1);
  for (const auto& [name, index] : kRegisterPairs) {
    StringRef half = text;
    if (!half.consume_front(name)) continue;
    if (half.empty()) return set_register(operand, scalar, index, 2);
    if (half == "_lo") return set_register(operand, scalar, index, 1);
    if (half == "_hi") return set_register(operand, scalar, index + 1U, 1);
  }
  return parse_numbered(text, "v", vgpr, 0, operand) ||
         parse_numbered(text, "s", scalar, 0, operand) ||
         parse_numbered(text, "a", agpr, 0, operand) ||
         parse_numbered(text, "ttmp", scalar, isa::scalar::kTtmp, operand);
}

Operand parse_operand(StringRef text) {
  Operand operand;
  operand.sext = unwrap(text, "sext(", ")");
  const bool negative_number =
      text.size() > 1 && text[0] == '-' && text[1] >= '0' && text[1] <= '9';
  operand.neg = unwrap(text, "neg(", ")") || (!negative_number && text.consume_front("-"));
  operand.abs = unwrap(text, "|", "|") || unwrap(text, "abs(", ")");
  operand.text = text.str();
  // A literal whose value a shorter constant could have had.
  if (!unwrap(text, "lit(", ")")) unwrap(text, "lit64(", ")");
  if (text.consume_back(".l")) operand.half = Operand::Half::low;
  if (text.consume_back(".h")) operand.half = Operand::Half::high;
  if (parse_register(text, operand)) return operand;
  if (const auto integer = parse_integer(text)) {
    operand.kind = Operand::Kind::integer;
    operand.integer = *integer;
  } else if (text.contains('.') && !text.getAsDouble(operand.real)) {
    operand.kind = Operand::Kind::real;
  }
  return operand;
}

Modifier parse_modifier(StringRef token) {
  const StringRef name = token.take_until([](char c) { return c == ':' || c == '('; });
  StringRef text = token.drop_front(name.size());
  if (!text.consume_front(":")) unwrap(text, "(", ")");
  Modifier modifier{.name = name.str(), .text = text.str()};
  unwrap(text, "[", "]");
  llvm::SmallVector<StringRef> items;
  text.split(items, ',');
  for (const StringRef item : items)
    if (const auto value = parse_integer(item.trim())) modifier.values.push_back(*value);
  return modifier;
}

// Counters of s_waitcnt and the flags of cache instructions come with no operand before them.
bool is_leading_modifier(StringRef token) {
  constexpr std::array<StringRef, 5> kFlags{"sc0", "sc1", "nt", "glc", "gds"};
  return token.contains("cnt(") || token.starts_with("offset") || token.starts_with("scope:") ||
         token.starts_with("th:") || std::ranges::find(kFlags, token) != kFlags.end();
}

}  // namespace

Instruction parse_instruction(std::string_view line) {
  StringRef text = StringRef(line).trim();
  Instruction instruction{.text = text.str()};
  if (const auto [first, second] = text.split(" :: "); !second.empty()) {
    for (const StringRef part : {first, second})
      instruction.parts.push_back(parse_instruction("v_" + part.substr(kDualPrefix.size()).str()));
    instruction.mnemonic = take_token(text).str();
    return instruction;
  }
  StringRef mnemonic = take_token(text);
  if (mnemonic.consume_back("_sdwa")) instruction.extension = Instruction::Extension::sdwa;
  if (mnemonic.consume_back("_dpp")) instruction.extension = Instruction::Extension::dpp;
  if (!mnemonic.consume_back("_e32")) mnemonic.consume_back("_e64");
  instruction.mnemonic = mnemonic.str();

  // Commas join the operands; the modifiers follow after spaces.
  if (!text.empty()) instruction.operands.reserve(text.count(", ") + 1);
  for (bool in_operands = true; !text.empty();) {
    const StringRef token = take_token(text);
    if (token == "|") continue;  // joins the fields of s_delay_alu
    if (in_operands && !is_leading_modifier(token))
      instruction.operands.push_back(parse_operand(token));
    else
      instruction.modifiers.push_back(parse_modifier(token));
    in_operands = text.consume_front(",");
    text = text.ltrim(' ');
  }
  return instruction;
}

}  // namespace wavecheck::isa
