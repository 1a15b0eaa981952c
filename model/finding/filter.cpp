#include "model/finding/filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "default_suppressions.hpp"
#include "model/finding/text.hpp"
#include "model/finding/words.hpp"

namespace wavecheck::finding {
namespace {

constexpr std::string_view kFormat = "wavecheck-suppressions";
constexpr std::string_view kVersion = "1";
constexpr std::size_t kLargestFile = 1 << 20;
constexpr std::size_t kLongestText = 120 << 10;  // Linux allows a variable 128 KiB

// The first words of the lines that Filter::to_text has besides suppressions.
constexpr std::string_view kOnlyKernel = "only";
constexpr std::string_view kLibrary = "library";
constexpr std::string_view kNoDefaults = "no-defaults";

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

// A line begins a suppression, or adds a condition to the one before it.
void add_line(std::vector<Suppression>& suppressions, std::string_view line) {
  if (std::string_view condition = line; take_word(condition) == "and") {
    if (suppressions.empty()) throw std::invalid_argument("'and' must follow a suppression");
    return suppressions.back().add_condition(condition);
  }
  suppressions.emplace_back(line);
}

std::vector<Suppression> parse_file(std::string_view text, std::string_view file_name) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<Suppression> suppressions;
  bool has_header = false;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = without_comment(take_until(text, "\n"));
    if (line.empty()) continue;
    try {
      if (line.find('\0') != std::string_view::npos && has_header)
        throw std::invalid_argument("this is not text");
      if (has_header)
        add_line(suppressions, line);
      else
        check_header(line);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(
          printable(fmt::format("{}:{}: {}", file_name, number, error.what())));
    }
    has_header = true;
  }
  return suppressions;
}

}  // namespace

void Filter::add_kernel(std::string_view pattern) {
  pattern = trimmed(pattern);
  if (pattern.empty() || pattern.find('\n') != std::string_view::npos)
    throw std::invalid_argument("a pattern for kernels must be one line that is not empty");
  kernels_.emplace_back(pattern);
}

bool Filter::keeps_kernel(std::string_view name) const {
  return kernels_.empty() || std::ranges::any_of(kernels_, [&](const std::string& pattern) {
           return matches(pattern, name);
         });
}

void Filter::add_library(const std::filesystem::path& folder) {
  const auto refusal = [&](std::string_view cause) {
    return std::invalid_argument(
        printable(fmt::format("cannot take {} as a library: {}", folder.string(), cause)));
  };
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(folder, error);
  if (error) throw refusal(error.message());
  if (!std::filesystem::is_directory(real)) throw refusal("it is no folder");
  if (real.string().find('\n') != std::string::npos) throw refusal("its name has a line break");
  libraries_.push_back(real);
}

void Filter::add_suppressions(std::string_view text, std::string_view file_name) {
  std::ranges::move(parse_file(text, file_name), std::back_inserter(suppressions_));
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

std::span<const Suppression> Filter::defaults() const {
  // Never destroyed, since a program's exit handlers may still launch kernels.
  static const auto* const shipped =
      new std::vector(parse_file(kDefaultSuppressions, "default.supp"));
  return uses_defaults_ ? std::span(*shipped) : std::span<const Suppression>();
}

void Filter::apply(Finding& finding) const {
  finding.suppressed_by = [&]() -> std::string {
    if (!finding.kernel.empty() && !keeps_kernel(finding.kernel)) return "--kernel";
    for (const auto list : {std::span(suppressions_), defaults()})
      for (const Suppression& suppression : list)
        if (suppression.fits(finding)) return suppression.to_text();
    return {};
  }();
  finding.suppressed = !finding.suppressed_by.empty();
}

std::string Filter::to_text() const {
  std::string text;
  for (const std::string& pattern : kernels_) text += fmt::format("{} {}\n", kOnlyKernel, pattern);
  for (const Suppression& suppression : suppressions_) text += suppression.to_text("\n") + '\n';
  for (const auto& folder : libraries_) text += fmt::format("{} {}/\n", kLibrary, folder.string());
  if (text.size() > kLongestText)
    throw std::invalid_argument("the suppressions have over 120 KiB without their comments");
  if (!uses_defaults_) text += fmt::format("{}\n", kNoDefaults);
  return text;
}

Filter Filter::from_text(std::string_view text) {
  Filter filter;
  while (!text.empty()) {
    const std::string_view line = take_until(text, "\n");
    std::string_view rest = line;
    const std::string_view first = take_word(rest);
    if (first == kOnlyKernel)
      filter.add_kernel(rest);
    else if (first == kLibrary)  // the slash at its end has kept blanks from being trimmed
      filter.libraries_.emplace_back(rest.substr(0, rest.size() - 1));
    else if (first == kNoDefaults)
      filter.uses_defaults_ = false;
    else
      add_line(filter.suppressions_, line);
  }
  return filter;
}

}  // namespace wavecheck::finding
