#include "model/hip/host/discarded_result.hpp"

#include <cstring>

#include "model/number/integers.hpp"

namespace wavecheck::hip {
namespace {

// What an instruction does to RAX, and where the thread goes on.
struct Instruction {
  enum class Effect { may_read, overwrites, none };

  Effect effect = Effect::may_read;
  const u8* next = nullptr;
  const u8* branch = nullptr;  // the other way of a conditional jump
};
using enum Instruction::Effect;

// A ModRM byte, with the SIB byte and the displacement that may follow it. RAX is register 0.
struct Operands {
  Operands(const u8* code, u32 rex) : end(code + 1) {
    const u32 mode = *code >> 6;
    u32 base = *code & 7;
    field = *code >> 3 & 7;
    is_register_rax = field == 0 && (rex & 4) == 0;
    is_other_rax = mode == 3 && base == 0 && (rex & 1) == 0;
    if (mode == 3) return;
    is_relative = mode == 0 && base == 5;
    if (base == 4) {
      has_rax_in_address = (*end >> 3 & 7) == 0 && (rex & 2) == 0;
      base = *end++ & 7;
    }
    has_rax_in_address |= base == 0 && (rex & 1) == 0;
    end += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
  }

  [[nodiscard]] Instruction unless(bool reads_rax, int immediate_bytes = 0) const {
    return {reads_rax || has_rax_in_address ? may_read : none, end + immediate_bytes};
  }

  const u8* end;
  u32 field = 0;  // a register, or more of the opcode
  bool is_register_rax = false, is_other_rax = false, has_rax_in_address = false;
  bool is_relative = false;  // to the instruction
};

template <class Distance>
const u8* jump_target(const u8* code) {
  Distance distance = 0;
  std::memcpy(&distance, code, sizeof distance);
  return code + sizeof distance + distance;
}

// The opcodes that follow 0x0f.
Instruction decode_escaped(const u8* code, u32 rex) {
  const u8 opcode = *code++;
  if (opcode >> 4 == 8) return {none, code + 4, jump_target<i32>(code)};
  switch (opcode) {
    case 0x1e:  // endbr64
      return {*code == 0xfa ? none : may_read, code + 1};
    case 0x1f:  // nop
      return {none, Operands(code, rex).end};
    case 0x10:  // moves and exclusive or of vector registers
    case 0x11:
    case 0x28:
    case 0x29:
    case 0x57:
    case 0x6f:
    case 0x7f:
    case 0xef: return Operands(code, rex).unless(false);
    default: return {};
  }
}

Instruction decode_with_operands(u8 opcode, const u8* code, u32 rex) {
  const Operands operands(code, rex);
  const bool first = operands.is_register_rax, second = operands.is_other_rax;
  switch (opcode) {
    case 0x31:  // xor
    case 0x33: return first && second ? Instruction{overwrites} : operands.unless(first || second);
    case 0x01:  // add, sub, cmp and test
    case 0x03:
    case 0x29:
    case 0x2b:
    case 0x39:
    case 0x3b:
    case 0x85: return operands.unless(first || second);
    case 0x89:  // mov from a register
      return second && !first ? Instruction{overwrites} : operands.unless(first);
    case 0x63:  // movsxd, mov and lea to a register
    case 0x8b:
    case 0x8d:
      return first && !second && !operands.has_rax_in_address ? Instruction{overwrites}
                                                              : operands.unless(second);
    case 0x81: return operands.unless(second, 4);  // arithmetic with a constant
    case 0x83: return operands.unless(second, 1);
    case 0xc7:  // mov of a constant
      return operands.field != 0 ? Instruction{}
             : second            ? Instruction{overwrites}
                                 : operands.unless(false, 4);
    case 0xff:
      if (operands.field <= 1) return operands.unless(second);  // inc and dec
      // A call or jump through the global offset table reaches a function that follows the ABI.
      return {operands.is_relative && (operands.field == 2 || operands.field == 4) ? overwrites
                                                                                   : may_read};
    default: return {};
  }
}

Instruction decode(const u8* code) {
  bool has_short_operands = false;
  for (; *code == 0x66 || *code == 0x2e || *code == 0xf2 || *code == 0xf3; ++code)
    has_short_operands |= *code == 0x66;
  const u32 rex = *code >> 4 == 4 ? *code++ : 0;
  const u8 opcode = *code++;
  const bool names_rax = (opcode & 7) == 0 && (rex & 1) == 0;
  if (opcode == 0x0f) return decode_escaped(code, rex);
  if (opcode == 0x90 && names_rax) return {none, code};  // nop
  if (has_short_operands) return {};
  if (opcode >> 4 == 7) return {none, code + 1, jump_target<signed char>(code)};
  if (opcode == 0xeb) return {none, jump_target<signed char>(code)};
  // A direct call is followed too: the compiler may know that its function leaves RAX alone.
  if (opcode == 0xe8 || opcode == 0xe9) return {none, jump_target<i32>(code)};
  switch (opcode & ~7) {
    case 0x50: return {names_rax ? may_read : none, code};                               // push
    case 0x58: return {names_rax ? overwrites : none, code};                             // pop
    case 0xb8: return {names_rax ? overwrites : none, code + ((rex & 8) != 0 ? 8 : 4)};  // mov
    default: return opcode == 0xc3 ? Instruction{} : decode_with_operands(opcode, code, rex);
  }
}

bool overwrites_on_every_path(const u8* code, int& budget) {
  while (budget-- > 0) {
    const Instruction instruction = decode(code);
    if (instruction.effect != none) return instruction.effect == overwrites;
    if (instruction.branch != nullptr && !overwrites_on_every_path(instruction.branch, budget))
      return false;
    code = instruction.next;
  }
  return false;
}

}  // namespace

bool discards_result(const void* return_address) {
  int budget = 96;  // instructions
  return overwrites_on_every_path(static_cast<const u8*>(return_address), budget);
}

}  // namespace wavecheck::hip
