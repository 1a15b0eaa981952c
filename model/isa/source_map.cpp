#include "model/isa/source_map.hpp"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Object/Decompressor.h>
#include <llvm/Object/ObjectFile.h>

#include <filesystem>

#include "model/isa/llvm_support.hpp"

namespace wavecheck::isa {
namespace {

// LLVM ends the process if it cannot allocate what a compressed section claims to hold.
bool has_plausible_sizes(const llvm::object::ObjectFile& object) {
  constexpr std::uint64_t kLargestSection = std::uint64_t{4} << 30;
  for (const llvm::object::SectionRef& section : object.sections()) {
    if (!section.isCompressed()) continue;
    const auto contents = llvm::expectedToOptional(section.getContents());
    if (!contents) return false;
    auto reader =
        llvm::expectedToOptional(llvm::object::Decompressor::create("", *contents, true, true));
    if (!reader || reader->getDecompressedSize() > kLargestSection) return false;
  }
  return true;
}

}  // namespace

std::string demangle(std::string_view name) { return llvm::demangle(name); }

struct SourceMap::Dwarf {
  std::unique_ptr<llvm::object::ObjectFile> object;
  std::unique_ptr<llvm::DWARFContext> context;
};

SourceMap::SourceMap(const CodeObject& code) : dwarf_(std::make_unique<Dwarf>()) {
  // Damaged debug information costs the source lines, never the finding.
  auto object = llvm::expectedToOptional(
      llvm::object::ObjectFile::createELFObjectFile({as_text(code.file()), ""}));
  if (!object || !has_plausible_sizes(**object)) return;
  dwarf_->object = std::move(*object);
  dwarf_->context = llvm::DWARFContext::create(*dwarf_->object,
                                               llvm::DWARFContext::ProcessDebugRelocations::Ignore,
                                               nullptr, "", llvm::consumeError, llvm::consumeError);
}

SourceMap::~SourceMap() = default;

std::vector<SourceFrame> SourceMap::frames_at(std::uint64_t offset) {
  if (!dwarf_->context) return {};
  using Specifier = llvm::DILineInfoSpecifier;
  const llvm::DIInliningInfo inlining = dwarf_->context->getInliningInfoForAddress(
      {offset, llvm::object::SectionedAddress::UndefSection},
      Specifier(Specifier::FileLineInfoKind::AbsoluteFilePath, llvm::DINameKind::LinkageName));
  const auto known = [](const std::string& name) {
    return name == llvm::DILineInfo::BadString ? std::string() : name;
  };

  std::vector<SourceFrame> frames;
  for (std::uint32_t i = 0; i < inlining.getNumberOfFrames(); ++i) {
    const llvm::DILineInfo& info = inlining.getFrame(i);
    SourceFrame frame{demangle(known(info.FunctionName)), known(info.FileName), info.Line,
                      info.Column};
    // Code that was merged from several lines has line 0. Its function's first line is still true.
    if (info.Line == 0 && info.StartLine != 0)
      frame = {frame.function, known(info.StartFileName), info.StartLine, 0};
    if (frame.file.empty()) continue;
    frame.file = std::filesystem::path(frame.file).lexically_normal();
    frames.push_back(std::move(frame));
  }
  return frames;
}

}  // namespace wavecheck::isa
