#include "model/finding/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/finding/text.hpp"

namespace wavecheck::finding {
namespace {

bool has_run(const Coverage::value_type& line) { return line.second != 0; }

}  // namespace

std::vector<SourceLine> users_lines_at(const Location& location) {
  std::vector<SourceLine> lines;
  const auto take = [&](const Frame& frame) {
    if (!frame.in_library && frame.line != 0) lines.push_back({frame.file, frame.line});
  };
  take(location.source);
  std::ranges::for_each(location.callers, take);
  return lines;
}

bool add(Coverage& total, const Coverage& more) {
  bool has_news = false;
  for (const auto& [line, count] : more) {
    const auto [entry, is_new] = total.try_emplace(line, 0);
    has_news |= is_new || (entry->second == 0 && count != 0);
    entry->second += count;
  }
  return has_news;
}

std::string to_lcov(const Coverage& coverage) {
  std::string text;
  for (auto first = coverage.begin(); first != coverage.end();) {
    const std::string& file = first->first.file;
    const auto end = coverage.upper_bound({file, UINT32_MAX});
    text += fmt::format("TN:\nSF:{}\n", printable(file));
    for (auto line = first; line != end; ++line)
      text += fmt::format("DA:{},{}\n", line->first.line, line->second);
    text += fmt::format("LF:{}\nLH:{}\nend_of_record\n", std::distance(first, end),
                        std::count_if(first, end, has_run));
    first = end;
  }
  return text;
}

std::string summary_of(const Coverage& coverage) {
  if (coverage.empty()) return "there is no coverage: no device code of yours was compiled with -g";
  const auto ran = static_cast<std::uint64_t>(std::ranges::count_if(coverage, has_run));
  // Rounded down, so that 100% means every line.
  return fmt::format("{} of {} lines of device code ran ({}%)", with_commas(ran),
                     with_commas(coverage.size()), 100 * ran / coverage.size());
}

}  // namespace wavecheck::finding
