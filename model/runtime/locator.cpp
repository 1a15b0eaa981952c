#include "model/runtime/locator.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <filesystem>
#include <iterator>
#include <string_view>

#include "model/isa/listing.hpp"

namespace wavecheck::runtime {
namespace {

// Unlike dladdr, this takes no lock of the loader's, whose holder may be waiting for ours.
const link_map* file_holding(const void* address) {
  dl_find_object found{};
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

// Null if this code is part of the program itself.
const link_map* our_library() {
  static const link_map* const ours = file_holding(reinterpret_cast<const void*>(file_holding));
  return ours != nullptr && *ours->l_name != '\0' ? ours : nullptr;
}

bool is_hip_runtime(std::string_view file_name) {
  return file_name.find("libamdhip64") != std::string_view::npos;
}

bool links_hip_runtime(const link_map& file) {
  const char* names = nullptr;
  for (const Elf64_Dyn* entry = file.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_STRTAB) names = std::bit_cast<const char*>(entry->d_un.d_ptr);
  // The loader leaves an offset there if the table is read-only, as the kernel's vDSO has it.
  if (file_holding(names) != &file) return false;
  for (const Elf64_Dyn* entry = file.l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_NEEDED && is_hip_runtime(names + entry->d_un.d_val)) return true;
  return false;
}

void append(std::vector<finding::Frame>& frames, const std::vector<isa::SourceFrame>& more) {
  for (const isa::SourceFrame& frame : more)
    frames.push_back(
        {frame.function, frame.file, frame.line, frame.column, frame.in_system_folder});
}

}  // namespace

std::string name_of_file_holding(const void* address) {
  const link_map* file = file_holding(address);
  return file != nullptr && *file->l_name != '\0' ? file->l_name : program_invocation_name;
}

Locator::Locator(const Target& target, const isa::CodeObject& code)
    : code_(code),
      functions_(code.functions()),
      sources_(code),
      decoder_(target, isa::wave_size_of(code, target)) {}

const isa::Symbol* Locator::function_at(std::uint64_t offset) const {
  const auto after = std::ranges::upper_bound(
      functions_, offset, {}, [](const isa::Symbol& symbol) { return symbol.extent.offset; });
  if (after == functions_.begin()) return nullptr;
  const isa::Symbol& function = *std::prev(after);
  return function.extent.holds(offset) || function.extent.size == 0 ? &function : nullptr;
}

finding::Location Locator::symbol_at(std::uint64_t offset) const {
  const isa::Symbol* function = function_at(offset);
  if (function == nullptr) return {.symbol = "(code object)", .offset = offset};
  return {.symbol = isa::demangle(function->name), .offset = offset - function->extent.offset};
}

finding::Location Locator::locate(std::span<const std::uint64_t> path) {
  finding::Location location = symbol_at(path[0]);
  if (const auto code = code_.code_at(path[0]); !code.empty())
    location.instruction = decoder_.decode(code).text;
  std::vector<finding::Frame> frames;
  for (const std::uint64_t place : path) append(frames, sources_.frames_at(place));
  set_frames(location, frames);
  // Without debug information, the calls still tell one fault from another.
  if (frames.empty()) {
    for (const std::uint64_t call : path.subspan(1)) {
      const finding::Location caller = symbol_at(call);
      location.callers.push_back({fmt::format("{}+{:#x}", caller.symbol, caller.offset)});
    }
  }
  return location;
}

void HostLocator::prepare() {
  void* caller = nullptr;
  backtrace(&caller, 1);
}

std::vector<std::uint64_t> HostLocator::trace() {
  if (our_library() == nullptr) return {};
  std::array<void*, 48> addresses;
  const auto count = static_cast<std::size_t>(backtrace(addresses.data(), addresses.size()));
  std::vector<std::uint64_t> returns;
  for (void* address : std::span(addresses).first(count))
    returns.push_back(std::bit_cast<std::uint64_t>(address));
  return returns;
}

finding::Location HostLocator::locate(std::span<const std::uint64_t> returns) {
  const auto [entry, is_new] = known_.try_emplace({returns.begin(), returns.end()});
  finding::Location& location = entry->second;
  if (!is_new) return location;

  std::vector<finding::Frame> frames;
  bool has_met_ours = false;  // a sanitizer's own backtrace() comes before it
  // Past a frame without lines, such as a kernel's stub or rocBLAS, only code that uses HIP itself
  // is of interest. An interpreter's frames are not, nor those that call the Python module.
  bool is_unbroken = our_library() != nullptr && is_hip_runtime(our_library()->l_name);
  for (const std::uint64_t address : returns) {
    const link_map* file = file_holding(std::bit_cast<const void*>(address));
    has_met_ours |= file == our_library();
    if (file == nullptr || file == our_library() || !has_met_ours) continue;
    const std::string path = *file->l_name != '\0' ? file->l_name : "/proc/self/exe";
    // A return address is that of the instruction after the call.
    const std::uint64_t offset = address - 1 - file->l_addr;
    if (location.symbol.empty()) {
      std::error_code error;
      location = {.symbol = std::filesystem::canonical(path, error).filename(), .offset = offset};
    }
    if (!is_unbroken && !links_hip_runtime(*file)) continue;
    const auto its = files_.try_emplace(path, path).first->second.frames_at(offset);
    is_unbroken = !its.empty();
    append(frames, its);
    if (is_unbroken && its.back().function == "main") break;
  }
  // A launch with <<<>>> goes through a stub, which the compiler places at the kernel's definition.
  std::erase_if(frames, [](const finding::Frame& frame) {
    return frame.function.find("__device_stub__") != std::string::npos;
  });
  set_frames(location, frames);
  return location;
}

}  // namespace wavecheck::runtime
