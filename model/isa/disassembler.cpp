#include "model/isa/disassembler.hpp"

#include <fmt/core.h>
#include <llvm-c/Target.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <stdexcept>

namespace wavecheck::isa {
namespace {

// LLVM crashes on a literal that lies past the end of the code, or past the target's longest
// instruction. So it is shown this many bytes, and told that an instruction may be as long.
constexpr unsigned kShownBytes = 32;
constexpr std::uint32_t kDualIssue = 0x32;  // its top six bits; its constant is the third word

struct AnyLength : llvm::MCAsmInfo {
  AnyLength() { MaxInstLength = kShownBytes; }
};

using Shown = std::array<std::uint8_t, kShownBytes>;

template <class Word>
Word word_at(const Shown& code, std::size_t byte) {
  Word word = 0;
  std::memcpy(&word, &code[byte], sizeof word);
  return word;
}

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

// And on a literal in place of the number of a barrier.
bool names_barrier_by_literal(std::uint32_t word, const Target& target) {
  const std::uint32_t opcode = word >> 8 & 0xff;
  return target.split_barriers && word >> 23 == 0x17d && (word & 0xff) >= 0xfe &&
         ((opcode >= 0x4e && opcode <= 0x52) || opcode == 0x57);
}

// And on a matrix product of any format, with or without the prefix that scales it, whose factors
// are not in vector registers.
bool has_scalar_factor(const Shown& code, const Target& target) {
  const bool is_mfma = target.matrix_cores.is_mfma();
  const auto first = word_at<std::uint16_t>(code, 2);
  const std::size_t start =
      (is_mfma ? first == 0xd3ac : first == 0xcc35 || first == 0xcc3a) ? 8 : 0;
  const auto opcode = word_at<std::uint16_t>(code, start + 2);
  constexpr std::uint32_t kBothVectors = 1 << 8 | 1 << 17;
  return (is_mfma ? opcode == 0xd3ad || opcode == 0xd3ae : opcode == 0xcc33) &&
         (word_at<std::uint32_t>(code, start + 4) & kBothVectors) != kBothVectors;
}

const llvm::Target& amdgpu(const llvm::Triple& triple) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  std::string error;
  const llvm::Target* found = llvm::TargetRegistry::lookupTarget(triple, error);
  if (found == nullptr) throw std::runtime_error(error);
  return *found;
}

// Without real-true16, encodings that name a register's high half do not decode.
std::string features_of(const Target& target, std::uint32_t wave_size) {
  return fmt::format("+wavefrontsize{}{}", wave_size, target.true16 ? ",+real-true16" : "");
}

}  // namespace

struct Disassembler::Parts {
  Parts(const Target& of, std::uint32_t wave_size)
      : target(of),
        processor(family.createMCSubtargetInfo(triple, of.name, features_of(of, wave_size))) {}

  std::size_t print(const Shown& code, std::string& text) {
    const std::scoped_lock lock(mutex);
    llvm::MCInst instruction;
    std::uint64_t size = 0;
    if (decoder->getInstruction(instruction, size, code, 0, llvm::nulls()) !=
        llvm::MCDisassembler::Success)
      return 0;
    text.clear();
    llvm::raw_string_ostream stream(text);
    printer->printInst(&instruction, 0, "", *processor, stream);
    return size;
  }

  // LLVM takes a constant from 128 to 255 in v_fmaak and its kin for the code of an inline
  // constant, and prints that one's value or crashes. So another stands in for it. Gives 0 for any
  // other instruction.
  std::size_t print_small_constant(Shown code, std::size_t byte, std::string& text) {
    constexpr std::uint32_t kStandIn = 0x7abc;
    constexpr std::string_view kStandInText = " 0x7abc";
    const auto constant = word_at<std::uint32_t>(code, byte);
    if (constant >> 7 != 1) return 0;
    std::memcpy(&code[byte], &kStandIn, sizeof kStandIn);
    const std::size_t size = print(code, text);
    const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
    if (size <= byte || !(has("ak_f") || has("mk_f")) || !has(kStandInText)) return 0;
    while (has(kStandInText))
      text.replace(text.find(kStandInText), kStandInText.size(), fmt::format(" {:#x}", constant));
    return size;
  }

  Target target;
  llvm::Triple triple{"amdgcn-amd-amdhsa"};
  const llvm::Target& family = amdgpu(triple);
  std::unique_ptr<llvm::MCSubtargetInfo> processor;
  std::unique_ptr<llvm::MCRegisterInfo> registers{family.createMCRegInfo(triple)};
  std::unique_ptr<llvm::MCInstrInfo> instructions{family.createMCInstrInfo()};
  std::unique_ptr<llvm::MCAsmInfo> syntax{family.createMCAsmInfo(*registers, triple, {})};
  AnyLength any_length;
  llvm::MCContext context{triple, &any_length, registers.get(), processor.get()};
  std::unique_ptr<llvm::MCDisassembler> decoder{family.createMCDisassembler(*processor, context)};
  std::unique_ptr<llvm::MCInstPrinter> printer{
      family.createMCInstPrinter(triple, 0, *syntax, *instructions, *registers)};
  std::mutex mutex;
};

Disassembler::Disassembler(const Target& target, std::uint32_t wave_size)
    : parts_(std::make_unique<Parts>(target, wave_size)) {}
Disassembler::~Disassembler() = default;

std::size_t Disassembler::print(std::span<const std::uint8_t> code, std::string& text) {
  const std::size_t longest =
      std::min<std::size_t>(code.size(), parts_->syntax->getMaxInstLength(parts_->processor.get()));
  Shown shown{};
  std::copy_n(code.begin(), longest, shown.begin());
  if (has_reserved_selector(word_at<std::uint64_t>(shown, 0)) ||
      names_barrier_by_literal(word_at<std::uint32_t>(shown, 0), parts_->target) ||
      has_scalar_factor(shown, parts_->target))
    return 0;

  std::size_t size = parts_->print_small_constant(shown, 4, text);
  if (size == 0 && word_at<std::uint32_t>(shown, 0) >> 26 == kDualIssue)
    size = parts_->print_small_constant(shown, 8, text);
  if (size == 0) size = parts_->print(shown, text);
  return size <= longest ? size : 0;
}

}  // namespace wavecheck::isa
