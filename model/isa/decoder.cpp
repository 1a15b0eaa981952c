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

// Triton 3.6 and AMD's own assembler leave unused fields of some gfx1250 instructions zero, where
// LLVM insists on one value.
void fill_unused_fields(std::span<std::uint8_t, 20> bytes) {
  std::array<std::uint32_t, 3> words{};
  std::memcpy(words.data(), bytes.data(), sizeof words);
  constexpr std::uint32_t kTensorLoad = 0xd0310000, kStores = 0x4000, kImageFields = 0x400001;
  if ((words[0] & ~(kStores | kImageFields)) == kTensorLoad) {
    words[0] |= kImageFields;
    if (words[1] >> 24 == 0) words[1] |= 0x7c000000;  // a fifth register: none
  }
  const bool scales_wmma = words[0] >> 16 == 0xcc35 || words[0] >> 16 == 0xcc3a;
  if (scales_wmma && (words[1] >> 18 & 0x1ff) == 0) words[1] |= 0x04000000;  // a third source: v0
  std::uint32_t& product = words[scales_wmma ? 2 : 0];
  if (product >> 16 == 0xcc88) product |= 0x4000;  // a format, which the fp4 product has no use for
  std::memcpy(bytes.data(), words.data(), sizeof words);
}

// A card ignores the result register of an LDS instruction that returns nothing, where LLVM insists
// on zero. Gives 0 for any other instruction.
std::size_t print_without_result(Disassembler& disassembler, std::span<const std::uint8_t> code,
                                 std::string& text) {
  constexpr std::uint8_t kDataShare = 0x36, kAnyRegister = 4;
  std::array<std::uint8_t, 8> bytes{};
  if (code.size() < bytes.size() || code[3] >> 2 != kDataShare) return 0;
  std::copy_n(code.begin(), bytes.size(), bytes.begin());
  bytes.back() = kAnyRegister;
  if (disassembler.print(bytes, text) != 0) return 0;  // it has a result
  bytes.back() = 0;
  return disassembler.print(bytes, text);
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
  if (llvm_->needs_fillers) fill_unused_fields(bytes);

  std::string text;
  const auto encoding = std::span(bytes).first(available);
  std::size_t size = llvm_->disassembler.print(encoding, text);
  if (size == 0) size = print_without_result(llvm_->disassembler, encoding, text);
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
