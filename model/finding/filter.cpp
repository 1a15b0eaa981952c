#include "model/finding/filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include "model/finding/text.hpp"

namespace wavecheck::finding {
namespace {

constexpr std::string_view kFormat = "wavecheck-suppressions";
constexpr std::string_view kVersion = "1";
constexpr std::string_view kOnlyKernel = "only";  // in to_text alone
constexpr std::array<std::string_view, 3> kSubjects{"kernel", "function", "source"};
constexpr std::string_view kBlanks = " \t\r";
constexpr std::size_t kLargestFile = 1 << 20;
constexpr std::size_t kLongestText = 120 << 10;  // Linux allows a variable 128 KiB

bool in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '-' || c == '.' || (c & 0x80) != 0;
}

bool splits_word(std::string_view text, std::size_t position) {
  return position != 0 && position < text.size() && in_word(text[position - 1]) &&
         in_word(text[position]);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Removes the text up to the first of `ends`, and that too.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = take_until(text, kBlanks);
  text = trimmed(text);
  return word;
}

// The name of a lambda holds a '#', but never after a blank.
std::string_view without_comment(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('#')) return {};
  return trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

void check_header(std::string_view line) {
  if (take_word(line) != kFormat)
    throw std::invalid_argument(
        fmt::format("the file must be UTF-8, and begin with the line '{} {}'", kFormat, kVersion));
  if (line != kVersion)
    throw std::invalid_argument(
        fmt::format("the version is '{}', but only {} is known", line, kVersion));
}

}  // namespace

bool matches(std::string_view pattern, std::string_view text) {
  // The earliest place for each piece between stars leaves the most room for the rest.
  std::size_t position = 0;
  for (bool first = true, last = false; !last; first = false) {
    last = pattern.find('*') == std::string_view::npos;
    const std::string_view piece = take_until(pattern, "*");
    for (;; ++position) {
      position = text.find(piece, position);
      if (position == std::string_view::npos) return false;
      if (!(first && splits_word(text, position)) &&
          !(last && splits_word(text, position + piece.size())))
        break;
    }
    position += piece.size();
  }
  return true;
}

void Filter::add_kernel(std::string_view pattern) {
  pattern = trimmed(pattern);
  if (pattern.empty() || pattern.find('\n') != std::string_view::npos)
    throw std::invalid_argument("a pattern for kernels must be one line that is not empty");
  kernels_.emplace_back(pattern);
}

void Filter::add_suppression(std::string_view line) {
  const std::string_view kind = take_word(line);
  const std::optional<Kind> which = kind == "*" ? std::nullopt : std::optional(kind_named(kind));
  const auto* subject = std::ranges::find(kSubjects, take_word(line));
  if (subject == kSubjects.end() || line.empty())
    throw std::invalid_argument(
        "the kind must be followed by 'kernel', 'function' or 'source', and a pattern");
  suppressions_.push_back(
      {which, static_cast<Subject>(subject - kSubjects.begin()), std::string(line)});
}

void Filter::add_suppressions(std::string_view text, std::string_view file_name) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  bool has_header = false;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = without_comment(take_until(text, "\n"));
    if (line.empty()) continue;
    try {
      if (line.find('\0') != std::string_view::npos && has_header)
        throw std::invalid_argument("this is not text");
      if (has_header)
        add_suppression(line);
      else
        check_header(line);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(
          printable(fmt::format("{}:{}: {}", file_name, number, error.what())));
    }
    has_header = true;
  }
}

void Filter::add_suppression_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestFile + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.eof())
    throw std::invalid_argument(fmt::format("cannot read {}: {}", path.string(),
                                            file ? "it has over 1 MiB" : std::strerror(errno)));
  text.resize(static_cast<std::size_t>(file.gcount()));
  add_suppressions(text, path.string());
}

bool Filter::Suppression::fits(const Location& location) const {
  const auto fits_frame = [&](const Frame& frame) {
    if (subject == Subject::function) return matches(pattern, frame.function);
    return !frame.file.empty() && matches(pattern, fmt::format("{}:{}", frame.file, frame.line));
  };
  return fits_frame(location.source) || std::ranges::any_of(location.callees, fits_frame) ||
         std::ranges::any_of(location.callers, fits_frame) ||
         (subject == Subject::function && matches(pattern, location.symbol));
}

bool Filter::Suppression::fits(const Finding& finding) const {
  if (kind && kind != finding.kind) return false;
  if (subject == Subject::kernel)
    return !finding.kernel.empty() && matches(pattern, finding.kernel);
  return fits(finding.location) ||
         std::ranges::any_of(finding.notes, [&](const Note& note) { return fits(note.location); });
}

bool Filter::hides(const Finding& finding) const {
  const auto fits_kernel = [&](const std::string& one) { return matches(one, finding.kernel); };
  if (!kernels_.empty() && !finding.kernel.empty() && std::ranges::none_of(kernels_, fits_kernel))
    return true;
  return std::ranges::any_of(suppressions_,
                             [&](const Suppression& one) { return one.fits(finding); });
}

std::string Filter::to_text() const {
  std::string text;
  for (const std::string& pattern : kernels_) text += fmt::format("{} {}\n", kOnlyKernel, pattern);
  for (const auto& [kind, subject, pattern] : suppressions_)
    text += fmt::format("{} {} {}\n", kind ? name_of(*kind) : "*",
                        kSubjects.at(static_cast<std::size_t>(subject)), pattern);
  if (text.size() > kLongestText)
    throw std::invalid_argument("the suppressions have over 120 KiB without their comments");
  return text;
}

Filter Filter::from_text(std::string_view text) {
  Filter filter;
  while (!text.empty()) {
    const std::string_view line = take_until(text, "\n");
    if (line.starts_with(kOnlyKernel))
      filter.add_kernel(line.substr(kOnlyKernel.size()));
    else
      filter.add_suppression(line);
  }
  return filter;
}

}  // namespace wavecheck::finding
