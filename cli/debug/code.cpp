#include "cli/debug/code.hpp"

#include <algorithm>

namespace wavecheck::cli::debug {

bool LineName::fits(const finding::Frame& frame) const {
  if (frame.line != line) return false;
  return file.empty() ? !frame.in_library : frame.file == file || frame.file.ends_with('/' + file);
}

bool LineName::fits(const finding::Location& location) const {
  const auto is_named = [&](const finding::Frame& frame) { return fits(frame); };
  return fits(location.source) || std::ranges::any_of(location.callees, is_named) ||
         std::ranges::any_of(location.callers, is_named);
}

Code::Code(const saved::Replay& replay, const finding::Filter& filter)
    : address_(replay.code_address()),
      object_({replay.launch().code_object}),
      locator_(replay.device().target(), object_),
      debug_information_(object_),
      libraries_(filter.libraries()) {}

finding::Location Code::locate(std::vector<u64> path) {
  for (u64& address : path) address -= address_;
  return libraries_.applied_to(locator_.locate(path));
}

const Code::Line& Code::line_at(u64 address) {
  if (const auto known = lines_.find(address); known != lines_.end()) return known->second;
  finding::Location location = locate({address});
  const finding::Frame& source = location.source;
  // Code that was merged from several lines has its function's first line, and no column.
  const bool is_users = !source.file.empty() && !source.in_library && source.column != 0;
  const auto count = static_cast<u32>(identities_.size());
  const u32 identity = identities_.try_emplace(trace::line_identity(location), count).first->second;
  return lines_.emplace(address, Line{std::move(location), identity, is_users}).first->second;
}

std::optional<finding::Frame> Code::find(const LineName& name) {
  for (const u64 offset : locator_.line_starts()) {
    const finding::Location& location = line_at(address_ + offset).location;
    if (name.fits(location.source)) return location.source;
    for (const auto* frames : {&location.callees, &location.callers})
      for (const finding::Frame& frame : *frames)
        if (name.fits(frame)) return frame;
  }
  return std::nullopt;
}

std::vector<isa::SourceVariable> Code::variables_at(u64 address) {
  return debug_information_.variables_at(address - address_);
}

}  // namespace wavecheck::cli::debug
