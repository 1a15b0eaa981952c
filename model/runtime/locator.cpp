#include "model/runtime/locator.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <iterator>
#include <string_view>

namespace wavecheck::runtime {
namespace {

enum class Owner { user, library, toolchain };

Owner owner_of(std::string_view file) {
  for (const char* part :
       {"/include/hip/", "/lib/clang/", "/include/c++/", "/hip5_compat.h", "/triton/language/"})
    if (file.find(part) != std::string_view::npos) return Owner::toolchain;
  for (const char* prefix : {"/usr/include/", "/usr/lib/", "/usr/local/include/", "/opt/rocm"})
    if (file.starts_with(prefix)) return Owner::library;
  return Owner::user;
}

// Unlike dladdr, this takes no lock of the loader's, whose holder may be waiting for ours.
const link_map* file_holding(const void* address) {
  dl_find_object found{};
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

}  // namespace

std::string name_of_file_holding(const void* address) {
  const link_map* file = file_holding(address);
  return file != nullptr && *file->l_name != '\0' ? file->l_name : program_invocation_name;
}

void choose_source(finding::Location& location, const std::vector<isa::SourceFrame>& frames) {
  const auto chosen = std::ranges::min_element(
      frames, {}, [](const isa::SourceFrame& frame) { return owner_of(frame.file); });
  for (auto frame = frames.begin(); frame != frames.end(); ++frame) {
    finding::Frame converted{frame->function, frame->file, frame->line, frame->column};
    if (frame == chosen)
      location.source = std::move(converted);
    else
      (frame < chosen ? location.callees : location.callers).push_back(std::move(converted));
  }
}

Locator::Locator(const Target& target, const isa::CodeObject& code)
    : code_(code), functions_(code.functions()), sources_(code), decoder_(target) {}

finding::Location Locator::locate(std::span<const std::uint64_t> path) {
  const std::uint64_t offset = path[0];
  finding::Location location{.symbol = "(code object)", .offset = offset};
  const auto after = std::ranges::upper_bound(
      functions_, offset, {}, [](const isa::Symbol& symbol) { return symbol.extent.offset; });
  if (after != functions_.begin()) {
    const isa::Symbol& function = *std::prev(after);
    if (function.extent.holds(offset) || function.extent.size == 0)
      location = {.symbol = isa::demangle(function.name),
                  .offset = offset - function.extent.offset};
  }
  if (const auto code = code_.code_at(offset); !code.empty())
    location.instruction = decoder_.decode(code).text;
  std::vector<isa::SourceFrame> frames;
  for (const std::uint64_t place : path)
    std::ranges::move(sources_.frames_at(place), std::back_inserter(frames));
  choose_source(location, frames);
  return location;
}

void HostLocator::prepare() {
  void* caller = nullptr;
  backtrace(&caller, 1);
}

finding::Location HostLocator::locate_caller() {
  constexpr int kMostFrames = 48;
  static const link_map* const ours = file_holding(reinterpret_cast<const void*>(owner_of));
  if (ours == nullptr || *ours->l_name == '\0') return {};
  std::vector<void*> returns(kMostFrames);
  returns.resize(static_cast<std::size_t>(backtrace(returns.data(), kMostFrames)));
  const auto [entry, is_new] = known_.try_emplace(returns);
  finding::Location& location = entry->second;
  if (!is_new) return location;

  std::vector<isa::SourceFrame> frames;
  bool has_met_ours = false;  // a sanitizer's own backtrace() comes before it
  for (void* address : returns) {
    const link_map* file = file_holding(address);
    has_met_ours |= file == ours;
    if (file == nullptr || file == ours || !has_met_ours) continue;
    const std::string path = *file->l_name != '\0' ? file->l_name : "/proc/self/exe";
    // A return address is that of the instruction after the call.
    const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(address) - 1 - file->l_addr;
    if (location.symbol.empty()) {
      std::error_code error;
      location = {.symbol = std::filesystem::canonical(path, error).filename(), .offset = offset};
    }
    const auto its = files_.try_emplace(path, path).first->second.frames_at(offset);
    // An interpreter's frames, beyond a library without lines, would be of no use.
    if (its.empty()) break;
    frames.insert(frames.end(), its.begin(), its.end());
    if (its.back().function == "main") break;
  }
  choose_source(location, frames);
  return location;
}

}  // namespace wavecheck::runtime
