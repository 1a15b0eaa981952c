#include "fuzz/compile/preamble.hpp"

#include <algorithm>
#include <optional>

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kNone = std::string::npos;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Past the line break that no backslash undoes.
std::size_t end_of_line(const std::string& text, std::size_t at) {
  while ((at = text.find('\n', at)) != kNone) {
    const std::string_view before = std::string_view(text).substr(0, at++);
    if (!before.ends_with('\\') && !before.ends_with("\\\r")) break;
  }
  return at;
}

std::size_t skip_comments(const std::string& text, std::size_t at) {
  while ((at = text.find_first_not_of(" \t\r\n", at)) != kNone) {
    if (text.compare(at, 2, "//") == 0) {
      at = end_of_line(text, at);
    } else if (text.compare(at, 2, "/*") == 0) {
      at = text.find("*/", at + 2);
      if (at != kNone) at += 2;
    } else {
      break;
    }
  }
  return at;
}

struct Directive {
  std::string line;  // from the '#' to the line break
  std::string name;
  std::string operand;  // the first word after the name
  std::size_t end = 0;
};

// Nothing for code, nor for what is too unusual to move safely.
std::optional<Directive> directive_at(const std::string& text, std::size_t at) {
  if (at == kNone || text[at] != '#') return std::nullopt;
  const std::size_t end = end_of_line(text, at);
  if (end == kNone) return std::nullopt;
  const std::string line = text.substr(at, end - at);
  const std::size_t comment = line.rfind("/*");
  if ((comment != kNone && line.find("*/", comment + 2) == kNone) ||
      line.find("__has_include") != kNone)
    return std::nullopt;
  const std::size_t name = line.find_first_not_of(" \t", 1),
                    name_end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", name),
                    operand = line.find_first_not_of(" \t", name_end),
                    operand_end = line.find_first_of(" \t\r\n", operand);
  return Directive{line, line.substr(name, name_end - name),
                   line.substr(operand, operand_end - operand), end};
}

// The compiler looks for a "header" beside the file that includes it, and the copy lies elsewhere.
std::optional<std::string> include_from_anywhere(const Directive& include, const fs::path& folder) {
  if (include.operand.starts_with('<')) return include.line;
  const std::size_t open = include.line.find('"'), close = include.line.find('"', open + 1);
  if (!include.operand.starts_with('"') || close == kNone) return std::nullopt;
  const std::string beside = folder / include.line.substr(open + 1, close - open - 1);
  if (beside.find_first_of("\"\\\n") != kNone) return std::nullopt;
  if (!fs::is_regular_file(beside)) return include.line;
  return include.line.substr(0, open + 1) + beside + include.line.substr(close);
}

}  // namespace

Preamble::Preamble(const std::string& source_text, const fs::path& source_folder,
                   const harness::Config& parameters) {
  std::size_t at = source_text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  std::size_t depth = 0, lines = 0;
  std::string piece;
  bool gives_a_default = false;  // "#ifndef PARAMETER ... #endif", which no config compiles
  for (;;) {
    const std::size_t start = skip_comments(source_text, at);
    const std::optional<Directive> directive = directive_at(source_text, start);
    if (!directive) return;
    const std::string& name = directive->name;
    std::optional<std::string> line = directive->line;
    if (name == "include") {
      line = include_from_anywhere(*directive, source_folder);
    } else if (name.starts_with("if")) {
      if (depth++ == 0)
        gives_a_default = name == "ifndef" && parameters.find(directive->operand) != nullptr;
    } else if (name.starts_with("el") && depth != 0) {
      gives_a_default &= depth > 1;
    } else if (name == "endif" && depth != 0) {
      --depth;
    } else if (name != "define" && name != "undef" && name != "error") {
      return;
    }
    if (!line) return;
    piece.append(source_text, at, start - at).append(*line);
    at = directive->end;
    if (depth != 0) continue;

    const auto own_lines = static_cast<std::size_t>(std::ranges::count(piece, '\n'));
    lines += own_lines;
    pieces_.push_back({gives_a_default ? std::string(own_lines, '\n') : piece, at, lines});
    piece.clear();
    gives_a_default = false;
  }
}

std::string Preamble::text() const {
  std::string text;
  for (const Piece& piece : pieces_) text += piece.text;
  return text;
}

void Preamble::end_before(std::size_t line) {
  std::erase_if(pieces_, [&](const Piece& piece) { return piece.last_line >= line; });
}

}  // namespace wavecheck::fuzz
