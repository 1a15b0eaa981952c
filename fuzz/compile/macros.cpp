#include "fuzz/compile/macros.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/finding/text.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::fuzz {
namespace {

using harness::Config;

bool is_in_name(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

}  // namespace

std::string why_no_macro(const std::string& name, const harness::Value& value) {
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      !std::ranges::all_of(name, is_in_name))
    return "this is no name for a macro";
  const std::string text = harness::to_text(value);
  if (text != finding::printable(text) || text.ends_with('\\'))
    return "a value must be one line of UTF-8 that does not end in a backslash";
  return {};
}

std::string macros_for(const Config& config) {
  std::string text = kHipHeader;
  for (const auto& [name, value] : config.entries()) {
    if (const std::string reason = why_no_macro(name, value); !reason.empty())
      throw std::invalid_argument(finding::printable(fmt::format("{}: {}", name, reason)));
    text += fmt::format("#undef {0}\n#define {0} {1}\n", name, harness::to_text(value));
  }
  return text;
}

void write_stand_ins(const Config& config, const std::vector<std::string>& hip_headers,
                     const std::filesystem::path& folder) {
  // The search for headers that use a parameter makes each one final.
  std::string hide =
      "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Wpedantic-macros\"\n";
  std::string restore;
  for (const auto& entry : config.entries()) {
    hide += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", entry.name);
    restore += fmt::format("#pragma pop_macro(\"{}\")\n", entry.name);
  }
  restore += "#pragma clang diagnostic pop\n";
  toolchain::make_folder(folder / "hip");
  for (const std::string& header : hip_headers)
    toolchain::write_file(folder / "hip" / header,
                          fmt::format("#pragma clang system_header\n{}#include_next <hip/{}>\n{}",
                                      hide, header, restore));
}

void refuse_redefinitions(const Config& config, const std::string& diagnostics) {
  for (const auto& entry : config.entries()) {
    const std::size_t at = diagnostics.find(fmt::format(": '{}' macro redefined", entry.name));
    if (at == std::string::npos) continue;
    const std::size_t line = diagnostics.rfind('\n', at) + 1;
    throw std::invalid_argument(finding::printable(
        fmt::format("{0}: this overrides the parameter {1}; put it under #ifndef {1}",
                    diagnostics.substr(line, diagnostics.rfind(": ", at - 1) - line), entry.name)));
  }
}

bool has_word(const std::string& text, const std::string& word) {
  const auto in_name = [&](std::size_t at) {
    return at < text.size() && is_in_name(static_cast<unsigned char>(text[at]));
  };
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1))
    if (!in_name(at - 1) && !in_name(at + word.size())) return true;
  return false;
}

}  // namespace wavecheck::fuzz
