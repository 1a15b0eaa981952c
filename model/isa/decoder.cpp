#include "model/isa/decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "model/isa/disassembler.hpp"
#include "model/isa/unprinted_modifiers.hpp"

namespace wavecheck::isa {

namespace {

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
  Disassembler disassembler;
  bool needs_fillers;
  bool has_unprinted_modifiers;

  Llvm(const Target& target, std::uint32_t wave_size)
      : disassembler(target, wave_size),
        needs_fillers(target.tensor_data_mover),
        has_unprinted_modifiers(target.integer_modifiers) {}
};

Decoder::Decoder(const Target& target, std::uint32_t wave_size) {
  static std::mutex mutex;
  // Never destroyed: a program may launch kernels from its own static destructors.
  static auto* const by_target = new std::map<std::pair<std::string, std::uint32_t>, Llvm>;
  const std::scoped_lock lock(mutex);
  llvm_ = &by_target->try_emplace({std::string(target.name), wave_size}, target, wave_size)
               .first->second;
}

Instruction Decoder::decode(std::span<const std::byte> code) const {
  std::array<std::uint8_t, 20> bytes{};  // the longest encoding
  const std::size_t available = std::min(code.size(), bytes.size());
  std::copy_n(reinterpret_cast<const std::uint8_t*>(code.data()), available, bytes.begin());
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), sizeof bits);
  if (llvm_->needs_fillers) bytes[7] |= missing_filler(bits);

  std::string text;
  const auto encoding = std::span(bytes).first(available);
  std::size_t size = llvm_->disassembler.print(encoding, text);
  std::uint64_t hidden = 0;
  for (const std::uint64_t plainer : plainer_encodings(bits)) {
    if (size != 0 || plainer == bits || !llvm_->has_unprinted_modifiers) continue;
    hidden = bits ^ plainer;
    std::memcpy(bytes.data(), &plainer, sizeof plainer);
    size = llvm_->disassembler.print(encoding, text);
  }
  // LLVM prints a comment in place of an operand that the instruction cannot have.
  if (size == 0 || text.find("/*") != std::string::npos) return undecoded(bits);
  Instruction instruction = parse_instruction(text);
  instruction.size = static_cast<std::uint32_t>(size);
  instruction.bits = bits;
  if (llvm_->has_unprinted_modifiers && !restore_modifiers(instruction, hidden))
    return undecoded(bits);
  return instruction;
}

}  // namespace wavecheck::isa
