#include "model/runtime/libraries.hpp"

#include <algorithm>
#include <string_view>

namespace wavecheck::runtime {
namespace {

using finding::Frame;

bool is_of_toolchain(std::string_view file) {
  return std::ranges::any_of(
      std::array{"/include/hip/", "/lib/clang/", "/include/c++/", "/hip_compat.h", "/hip5_compat.h",
                 "/device_library_gaps.h", "/triton/language/"},
      [&](const char* part) { return file.find(part) != std::string_view::npos; });
}

bool is_installed(std::string_view file) {
  return std::ranges::any_of(
      std::array{"/usr/include/", "/usr/lib/", "/usr/local/include/", "/opt/rocm"},
      [&](const char* prefix) { return file.starts_with(prefix); });
}

}  // namespace

void set_frames(finding::Location& location, std::vector<Frame> frames) {
  if (frames.empty()) return;
  for (Frame& frame : frames)
    frame.in_library = frame.in_library || is_of_toolchain(frame.file) || is_installed(frame.file);
  const auto source = std::ranges::min_element(frames, {}, [](const Frame& frame) {
    return std::pair(frame.in_library, is_of_toolchain(frame.file));
  });
  location.callees.assign(frames.begin(), source);
  location.source = *source;
  location.callers.assign(source + 1, frames.end());
}

finding::Location Libraries::applied_to(finding::Location location) {
  if (folders_.empty() || location.source.file.empty()) return location;
  std::vector<Frame> frames = location.callees;
  frames.push_back(location.source);
  frames.insert(frames.end(), location.callers.begin(), location.callers.end());
  for (Frame& frame : frames) frame.in_library = frame.in_library || holds(frame.file);
  set_frames(location, std::move(frames));
  return location;
}

bool Libraries::holds(const std::string& file) {
  const auto [entry, is_new] = known_.try_emplace(file);
  if (!is_new) return entry->second;
  // The file may be a link into a library, or a link in a library to somewhere else.
  std::error_code error;
  const std::filesystem::path path(file);
  for (const auto& real :
       {weakly_canonical(path, error), weakly_canonical(path.parent_path(), error)})
    for (const std::filesystem::path& folder : folders_)
      entry->second |= std::ranges::mismatch(folder, real).in1 == folder.end();
  return entry->second;
}

}  // namespace wavecheck::runtime
