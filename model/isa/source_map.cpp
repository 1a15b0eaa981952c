#include "model/isa/source_map.hpp"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugLine.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Object/Decompressor.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/StringSaver.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <map>
#include <mutex>

#include "model/isa/dwarf_variables.hpp"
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

// Damaged DWARF can crash LLVM, or keep it in a loop, which a timer turns into a crash.
bool survives(llvm::function_ref<void()> work) {
  constexpr itimerspec kPatience{.it_value = {.tv_sec = 20}};
  static std::mutex handlers;
  const std::scoped_lock lock(handlers);
  sigevent alarm{.sigev_signo = SIGFPE, .sigev_notify = SIGEV_THREAD_ID};
  alarm._sigev_un._tid = gettid();
  timer_t timer{};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &alarm, &timer) != 0) return false;
  llvm::CrashRecoveryContext::Enable();
  timer_settime(timer, 0, &kPatience, nullptr);
  const bool survived = llvm::CrashRecoveryContext().RunSafely(work);
  timer_delete(timer);
  llvm::CrashRecoveryContext::Disable();
  return survived;
}

// The folders that one unit's compiler was given by -isystem.
class SystemFolders {
 public:
  // With -grecord-command-line, clang appends its arguments to its name.
  explicit SystemFolders(llvm::DWARFUnit& unit) {
    const auto text_of = [&](llvm::dwarf::Attribute attribute) {
      return llvm::dwarf::toStringRef(unit.getUnitDIE().find(attribute));
    };
    const std::filesystem::path start = text_of(llvm::dwarf::DW_AT_comp_dir).str();
    main_file_ = (start / text_of(llvm::dwarf::DW_AT_name).str()).lexically_normal();
    llvm::BumpPtrAllocator memory;
    llvm::StringSaver saver(memory);
    llvm::SmallVector<const char*> arguments;
    llvm::cl::TokenizeGNUCommandLine(text_of(llvm::dwarf::DW_AT_producer), saver, arguments);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      llvm::StringRef folder = arguments[i];
      if (!folder.consume_front("-isystem")) continue;
      if (folder.empty() && i + 1 < arguments.size()) folder = arguments[++i];
      folders_.push_back((start / folder.str() / "").lexically_normal());
    }
  }

  [[nodiscard]] bool hold(const std::string& file) const {
    return file != main_file_ && std::ranges::any_of(folders_, [&](const std::string& folder) {
             return file.starts_with(folder);
           });
  }

 private:
  std::string main_file_;
  std::vector<std::string> folders_;  // each ends in a slash
};

}  // namespace

std::string demangle(std::string_view name) { return llvm::demangle(name); }

// Damaged debug information costs the source lines, never the finding.
struct SourceMap::Dwarf {
  std::unique_ptr<llvm::MemoryBuffer> file;
  std::unique_ptr<llvm::object::ObjectFile> object;
  std::unique_ptr<llvm::DWARFContext> context;
  std::map<const llvm::DWARFUnit*, SystemFolders> system_folders;

  void open(llvm::MemoryBufferRef bytes) {
    auto parsed = llvm::expectedToOptional(llvm::object::ObjectFile::createELFObjectFile(bytes));
    if (!parsed || !has_plausible_sizes(**parsed)) return;
    object = std::move(*parsed);
    survives([&] {
      context =
          llvm::DWARFContext::create(*object, llvm::DWARFContext::ProcessDebugRelocations::Ignore,
                                     nullptr, "", llvm::consumeError, llvm::consumeError);
    });
  }

  // False if there is no debug information, or if `work` finds it damaged.
  bool read(llvm::function_ref<void()> work) {
    if (!context) return false;
    if (survives(work)) return true;
    llvm::BuryPointer(std::move(context));  // it is in no state to be destroyed
    return false;
  }
};

SourceMap::SourceMap(const CodeObject& code) : dwarf_(std::make_unique<Dwarf>()) {
  dwarf_->open({as_text(code.file()), ""});
}

SourceMap::SourceMap(const std::string& path) : dwarf_(std::make_unique<Dwarf>()) {
  auto file = llvm::MemoryBuffer::getFile(path, false, false);
  if (!file) return;
  dwarf_->file = std::move(*file);
  dwarf_->open(*dwarf_->file);
}

SourceMap::~SourceMap() = default;

std::vector<std::uint64_t> SourceMap::line_starts() {
  std::vector<std::uint64_t> offsets;
  const auto gather = [&] {
    for (const auto& unit : dwarf_->context->compile_units())
      if (const auto* table = dwarf_->context->getLineTableForUnit(unit.get()))
        for (const llvm::DWARFDebugLine::Row& row : table->Rows)
          if (!row.EndSequence && row.Line != 0) offsets.push_back(row.Address.Address);
  };
  if (!dwarf_->read(gather)) return {};
  std::ranges::sort(offsets);
  offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());
  return offsets;
}

std::vector<LdsVariable> SourceMap::lds_variables_at(std::uint64_t offset,
                                                     std::uint32_t lds_bytes) {
  std::vector<LdsVariable> variables;
  const auto find = [&] {
    llvm::DWARFUnit* unit = dwarf_->context->getCompileUnitForCodeAddress(offset);
    if (unit == nullptr) return;
    llvm::SmallVector<llvm::DWARFDie> inlining;
    unit->getInlinedChainForAddress(offset, inlining);
    if (!inlining.empty()) variables = lds_variables_of(inlining.back(), lds_bytes);
  };
  return dwarf_->read(find) ? variables : std::vector<LdsVariable>();
}

std::vector<SourceVariable> SourceMap::variables_at(std::uint64_t offset) {
  std::vector<SourceVariable> variables;
  dwarf_->read([&] { variables = variables_in(*dwarf_->context, offset); });
  return variables;
}

std::uint64_t SourceMap::output_element_bytes(std::uint64_t offset) {
  std::uint64_t bytes = 0;
  dwarf_->read([&] { bytes = isa::output_element_bytes(*dwarf_->context, offset); });
  return bytes;
}

std::vector<SourceFrame> SourceMap::frames_at(std::uint64_t offset) {
  using Specifier = llvm::DILineInfoSpecifier;
  llvm::DIInliningInfo inlining;
  const SystemFolders* system = nullptr;
  if (!dwarf_->read([&] {
        inlining = dwarf_->context->getInliningInfoForAddress(
            {offset, llvm::object::SectionedAddress::UndefSection},
            Specifier(Specifier::FileLineInfoKind::AbsoluteFilePath,
                      llvm::DINameKind::LinkageName));
        if (llvm::DWARFUnit* unit = dwarf_->context->getCompileUnitForCodeAddress(offset))
          system = &dwarf_->system_folders.try_emplace(unit, *unit).first->second;
      }))
    return {};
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
    frame.in_system_folder = system != nullptr && system->hold(frame.file);
    frames.push_back(std::move(frame));
  }
  return frames;
}

}  // namespace wavecheck::isa
