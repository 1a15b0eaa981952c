#include "model/isa/decoder.hpp"

#include <fmt/core.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>

#include "model/isa/unprinted_modifiers.hpp"

namespace wavecheck::isa {

namespace {

// LLVM crashes on an SDWA instruction with the reserved selector 7.
bool has_reserved_selector(std::uint64_t bits) {
  constexpr std::uint64_t kSdwa = 0xf9;
  if ((bits & 0x800001ff) != kSdwa) return false;
  const auto reserved = [bits](int first_bit) { return (bits >> first_bit & 7) == 7; };
  const std::uint64_t opcode = bits >> 25 & 63;
  const bool compares = opcode == 0x3e;
  const bool unary = opcode == 0x3f;
  return (!compares && reserved(40)) || reserved(48) || (!unary && reserved(56));
}

// Triton 3.6 leaves unused fields in byte 7 of some gfx1250 instructions zero, where LLVM insists
// on "no register" in the tensor instructions, and on v0 in the prefix that scales a WMMA.
std::uint8_t missing_filler(std::uint64_t bits) {
  const auto first = static_cast<std::uint32_t>(bits);
  if ((first == 0xd0710001 || first == 0xd0714001) && bits >> 56 == 0) return 0x7c;
  const bool scales_wmma = first >> 16 == 0xcc35 || first >> 16 == 0xcc3a;
  return scales_wmma && (bits >> 50 & 0x1ff) == 0 ? 0x04 : 0;
}

Instruction undecoded(std::uint64_t bits) {
  return {.text = fmt::format(".long {:#010x}", static_cast<std::uint32_t>(bits)),
          .mnemonic = ".long",
          .size = 4,
          .bits = bits,
          .valid = false};
}

}  // namespace

struct Decoder::Llvm {
  LLVMDisasmContextRef disassembler = nullptr;
  std::mutex mutex;

  bool needs_fillers;
  bool has_unprinted_modifiers;

  explicit Llvm(const Target& target)
      : needs_fillers(target.generation == Generation::gfx1250),
        has_unprinted_modifiers(target.major >= 11) {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    // Without real-true16, encodings that name a register's high half do not decode.
    const char* features = target.wave_size == 32 ? "+wavefrontsize32,+real-true16" : "";
    const std::string processor(target.name);
    disassembler = LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", processor.c_str(), features,
                                               nullptr, 0, nullptr, nullptr);
    if (disassembler == nullptr) throw std::runtime_error("LLVM cannot disassemble " + processor);
  }

  // Gives the size of the instruction, or 0.
  std::size_t print(std::span<std::uint8_t> code, std::span<char> text) {
    const std::scoped_lock lock(mutex);
    return LLVMDisasmInstruction(disassembler, code.data(), code.size(), 0, text.data(),
                                 text.size());
  }
};

Decoder::Decoder(const Target& target) {
  static std::mutex mutex;
  // Never destroyed: a program may launch kernels from its own static destructors.
  static auto* const by_target = new std::map<std::string, Llvm>;
  const std::scoped_lock lock(mutex);
  llvm_ = &by_target->try_emplace(std::string(target.name), target).first->second;
}

Instruction Decoder::decode(std::span<const std::byte> code) const {
  std::array<std::uint8_t, 20> bytes{};  // the longest encoding
  const std::size_t available = std::min(code.size(), bytes.size());
  std::copy_n(reinterpret_cast<const std::uint8_t*>(code.data()), available, bytes.begin());
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), sizeof bits);
  if (llvm_->needs_fillers) bytes[7] |= missing_filler(bits);

  std::array<char, 512> text{};
  const auto encoding = std::span(bytes).first(available);
  std::size_t size = has_reserved_selector(bits) ? 0 : llvm_->print(encoding, text);
  std::uint64_t hidden = 0;
  for (const std::uint64_t plainer : plainer_encodings(bits)) {
    if (size != 0 || plainer == bits || !llvm_->has_unprinted_modifiers) continue;
    hidden = bits ^ plainer;
    std::memcpy(bytes.data(), &plainer, sizeof plainer);
    size = llvm_->print(encoding, text);
  }
  // LLVM prints a comment in place of an operand that the instruction cannot have.
  if (size == 0 || std::strstr(text.data(), "/*") != nullptr) return undecoded(bits);
  Instruction instruction = parse_instruction(text.data());
  instruction.size = static_cast<std::uint32_t>(size);
  instruction.bits = bits;
  if (llvm_->has_unprinted_modifiers && !restore_modifiers(instruction, hidden))
    return undecoded(bits);
  return instruction;
}

}  // namespace wavecheck::isa
