#include "properties/wave/assembler.hpp"

#include <llvm-c/Target.h>
#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/SourceMgr.h>

#include <stdexcept>

namespace wavecheck::test {
namespace {

template <class T>
std::unique_ptr<T> own(T* object) {
  return std::unique_ptr<T>(object);
}

llvm::SmallString<0> object_file(const Target& processor, const std::string& text,
                                 std::uint32_t wave_size) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  const llvm::Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  const llvm::Target& target = *llvm::TargetRegistry::lookupTarget(triple, error);
  const llvm::MCTargetOptions options;
  const auto registers = own(target.createMCRegInfo(triple));
  const auto syntax = own(target.createMCAsmInfo(*registers, triple, options));
  const auto subtarget = own(target.createMCSubtargetInfo(
      triple, processor.name,
      "+wavefrontsize" + std::to_string(wave_size) + (processor.true16 ? ",+real-true16" : "")));
  const auto instructions = own(target.createMCInstrInfo());
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  llvm::MCContext context(triple, syntax.get(), registers.get(), subtarget.get(), &sources);
  const auto format = own(target.createMCObjectFileInfo(context, true));
  context.setObjectFileInfo(format.get());

  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  auto backend = own(target.createMCAsmBackend(*subtarget, *registers, options));
  auto writer = backend->createObjectWriter(stream);
  const auto streamer = own(target.createMCObjectStreamer(
      triple, context, std::move(backend), std::move(writer),
      own(target.createMCCodeEmitter(*instructions, context)), *subtarget));
  const auto parser = own(llvm::createMCAsmParser(sources, context, *streamer, *syntax));
  const auto dialect = own(target.createMCAsmParser(*subtarget, *parser, *instructions, options));
  parser->setTargetParser(*dialect);
  if (parser->Run(false)) throw std::invalid_argument("this does not assemble:\n" + text);
  return bytes;
}

}  // namespace

std::vector<std::byte> assemble(const Target& target, const std::string& text,
                                std::optional<std::uint32_t> wave_size) {
  const llvm::SmallString<0> bytes =
      object_file(target, text, wave_size.value_or(target.wave_size));
  const auto object = llvm::cantFail(llvm::object::ObjectFile::createObjectFile({bytes, "test"}));
  for (const llvm::object::SectionRef& section : object->sections()) {
    if (!section.isText()) continue;
    const llvm::StringRef code = llvm::cantFail(section.getContents());
    const auto* first = reinterpret_cast<const std::byte*>(code.data());
    return {first, first + code.size()};
  }
  return {};
}

}  // namespace wavecheck::test
