#include "properties/wave/llvm_descriptions.hpp"

#include <llvm-c/Target.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>

#include <array>
#include <cstring>

namespace wavecheck::test {
namespace {

const llvm::Target& amdgpu(const llvm::Triple& triple) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  std::string error;
  return *llvm::TargetRegistry::lookupTarget(triple, error);
}

}  // namespace

struct LlvmDescriptions::Parts {
  explicit Parts(const Target& target)
      : processor(family.createMCSubtargetInfo(triple, target.name,
                                               target.true16 ? "+wavefrontsize32,+real-true16"
                                               : target.has_both_wave_sizes ? "+wavefrontsize32"
                                                                            : "")) {}

  llvm::Triple triple{"amdgcn-amd-amdhsa"};
  const llvm::Target& family = amdgpu(triple);
  std::unique_ptr<llvm::MCSubtargetInfo> processor;
  std::unique_ptr<llvm::MCRegisterInfo> registers{family.createMCRegInfo(triple)};
  std::unique_ptr<llvm::MCInstrInfo> instructions{family.createMCInstrInfo()};
  std::unique_ptr<llvm::MCAsmInfo> syntax{family.createMCAsmInfo(*registers, triple, {})};
  llvm::MCContext context{triple, syntax.get(), registers.get(), processor.get()};
  std::unique_ptr<llvm::MCDisassembler> decoder{family.createMCDisassembler(*processor, context)};
};

LlvmDescriptions::LlvmDescriptions(const Target& target)
    : parts_(std::make_unique<Parts>(target)) {}
LlvmDescriptions::~LlvmDescriptions() = default;

std::optional<LlvmDescription> LlvmDescriptions::of(const isa::Instruction& sample) const {
  constexpr std::uint64_t kVectorAlu = 2;  // SIInstrFlags::VALU, whose header is not installed
  std::array<std::uint8_t, 12> bytes{};
  std::memcpy(bytes.data(), &sample.bits, sizeof sample.bits);
  llvm::MCInst instruction;
  std::uint64_t size = 0;
  if (sample.size == 0 || sample.size > bytes.size() ||
      parts_->decoder->getInstruction(instruction, size, bytes, 0, llvm::nulls()) !=
          llvm::MCDisassembler::Success)
    return std::nullopt;
  const llvm::MCInstrDesc& description = parts_->instructions->get(instruction.getOpcode());
  return LlvmDescription{description.mayLoad(), description.mayStore(), description.isCall(),
                         (description.TSFlags & kVectorAlu) != 0};
}

}  // namespace wavecheck::test
