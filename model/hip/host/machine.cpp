#include "model/hip/host/machine.hpp"

#include <bit>
#include <cstring>
#include <string_view>

namespace wavecheck::hip {
namespace {

// In the order of their encoding.
constexpr std::array kRegisters{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15};

// Takes the ModRM byte and what follows it. EVEX scales a short displacement, which this does not.
u64 address_of_operand(const ucontext_t& context, const u8* code, u32 index_high, u32 base_high) {
  const auto value = [&](u32 number) { return register_of(context, kRegisters[number]); };
  const u32 mode = *code >> 6;
  u32 base = *code++ & 7;
  if (mode == 3 || (mode == 0 && base == 5)) return 0;  // a register, or relative to the code
  u64 address = 0;
  if (base == 4) {
    const u32 index = (*code >> 3 & 7) + index_high;
    if (index != 4) address = value(index) << (*code >> 6);
    base = *code++ & 7;
  }
  const bool has_base = mode != 0 || base != 5;
  i32 displacement = mode == 1 ? i32{*code} - (*code >= 0x80 ? 0x100 : 0) : 0;
  if (mode == 2 || !has_base) std::memcpy(&displacement, code, sizeof displacement);
  return address + (has_base ? value(base + base_high) : 0) + static_cast<u64>(i64{displacement});
}

void call(const std::function<void()>* body) { (*body)(); }

}  // namespace

MemoryInstruction decode_faulting_instruction(const ucontext_t& context) {
  constexpr std::string_view kPrefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
  constexpr u8 kLock = 0xf0, kShortVex = 0xc5, kVex = 0xc4, kEvex = 0x62, kEscape = 0x0f;
  const auto* code = std::bit_cast<const u8*>(register_of(context, REG_RIP));
  MemoryInstruction instruction;
  for (; kPrefixes.find(static_cast<char>(*code)) != kPrefixes.npos; ++code)
    instruction.is_atomic |= *code == kLock;
  u32 extension = *code >> 4 == 4 ? *code++ : 0;  // REX: bit 1 extends the index, bit 0 the base

  if (*code == kVex || *code == kEvex) {
    extension = ~u32{code[1]} >> 5;
    code += *code == kVex ? 3 : 4;
  } else if (*code == kShortVex) {
    code += 2;
  } else if (*code == kEscape) {
    code += code[1] == 0x38 || code[1] == 0x3a ? 2 : 1;
  } else if (*code >= 0xa4 && *code <= 0xaf) {
    return {{register_of(context, REG_RSI), register_of(context, REG_RDI)}};
  } else if (*code == 0x86 || *code == 0x87) {
    instruction.is_atomic = true;  // xchg
  }
  instruction.addresses[0] =
      address_of_operand(context, code + 1, (extension & 2) * 4, (extension & 1) * 8);
  return instruction;
}

void call_on_interrupted_stack(const ucontext_t& context, const std::function<void()>& body) {
  constexpr u64 kRedZone = 128, kAlignment = 16;
  const auto is_on_signal_stack = [&](u64 address) {
    return address - std::bit_cast<u64>(context.uc_stack.ss_sp) < context.uc_stack.ss_size;
  };
  const u64 interrupted = register_of(context, REG_RSP);
  if (!is_on_signal_stack(std::bit_cast<u64>(__builtin_frame_address(0))) ||
      is_on_signal_stack(interrupted))
    return body();
  const std::function<void()>* argument = &body;
  u64 top = (interrupted - kRedZone) / kAlignment * kAlignment;
  auto* function = &call;
  // This function has a frame pointer, so the unwinder finds its way back.
  asm volatile("mov %%rsp, %%rbx; mov %1, %%rsp; call *%2; mov %%rbx, %%rsp"
               : "+D"(argument), "+S"(top), "+a"(function)
               :
               : "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "cc", "memory", "xmm0", "xmm1",
                 "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                 "xmm12", "xmm13", "xmm14", "xmm15");
}

}  // namespace wavecheck::hip
