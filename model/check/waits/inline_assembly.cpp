#include "model/check/waits/inline_assembly.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "model/finding/source_line.hpp"

namespace wavecheck::check {
namespace {

// From the frame's column to the end of the statement. Empty unless that begins with `asm`.
std::string assembly_at(finding::Frame frame) {
  constexpr std::uint32_t kMostLines = 256;
  constexpr std::array<std::string_view, 3> kKeywords{"asm", "__asm", "__asm__"};
  std::string text = finding::source_line(frame).value_or("");
  if (frame.column == 0 || frame.column > text.size()) return {};
  text.erase(0, frame.column - 1);
  if (std::ranges::count(kKeywords, text.substr(0, text.find_first_of(" \t("))) == 0) return {};
  // An instruction such as `s_waitcnt vmcnt(0);` has that ending too, but within quotes.
  const auto has_ended = [&] {
    return text.rfind(");") != std::string::npos && text.rfind(");") > text.rfind('"');
  };
  for (const std::uint32_t last = frame.line + kMostLines; !has_ended() && ++frame.line != last;)
    text += finding::source_line(frame).value_or("");
  return text;
}

}  // namespace

// The moves that the compiler makes for a statement's operands have its place too, so the statement
// must name the instruction.
bool is_inline_assembly(const finding::Location& location) {
  std::string_view name = location.instruction;
  name = name.substr(0, name.find(' '));
  for (const std::string_view encoding : {"_dpp", "_e32", "_e64"})
    if (name.ends_with(encoding)) name.remove_suffix(encoding.size());
  const std::string statement =
      assembly_at(location.callees.empty() ? location.source : location.callees.front());
  return !name.empty() && statement.find(name) != std::string::npos;
}

}  // namespace wavecheck::check
