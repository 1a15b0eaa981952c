#include "fuzz/campaign/report.hpp"

#include <fmt/core.h>

#include <sstream>

#include "model/finding/text.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::fuzz {
namespace {

using finding::printable;
using finding::with_commas;

// The first "FILE:LINE:COLUMN: error: ", as a compiler and a finding both write it.
std::optional<finding::Frame> place_in(const std::string& report) {
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t end = line.find(": error: ");
    if (end == std::string::npos) continue;
    const std::size_t colon = line.rfind(':', line.rfind(':', end - 1) - 1);
    if (colon >= end) continue;
    finding::Frame place{.file = line.substr(0, colon)};
    char separator = 0;
    if (std::istringstream(line.substr(colon + 1)) >> place.line >> separator >> place.column)
      return place;
  }
  return std::nullopt;
}

}  // namespace

std::string text_of(const SavedFailure& saved) {
  const auto& [trial, kind, report] = saved.failure;
  std::string text =
      fmt::format("{}{} with {}\n", kind, saved.shrunk ? "" : " (not shrunk to the end)",
                  printable(harness::to_text(trial.config)));
  if (!trial.problem.entries().empty())
    text += printable("on " + harness::to_text(trial.problem)) + '\n';
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) text.append(printable(line)) += '\n';
  return text +
         fmt::format("replay: wavecheck replay {}\n", printable(toolchain::shell_word(saved.path)));
}

std::string summary_of(const Tally& tally) {
  const std::size_t failures = tally.failures.size();
  return fmt::format(
      "{} config{} ({} passed, {} failed){}{}; {} of {} pairs covered; {} failure{}",
      with_commas(tally.passed + tally.failed), tally.passed + tally.failed == 1 ? "" : "s",
      with_commas(tally.passed), with_commas(tally.failed),
      tally.invalid == 0 ? "" : fmt::format(", {} not valid", with_commas(tally.invalid)),
      tally.replayed == 0 ? "" : fmt::format(", {} saved", with_commas(tally.replayed)),
      with_commas(tally.pairs_covered), with_commas(tally.pairs), failures,
      failures == 1 ? "" : "s");
}

finding::Report report_of(const Origin& origin, const Tally& tally) {
  finding::Report report{
      .subject = origin.name(), .targets = {origin.arch}, .configs_passed = tally.passed};
  for (const SavedFailure& saved : tally.failures) {
    const finding::Frame otherwise{.file = origin.family.empty() ? origin.source : saved.path};
    report.failures.push_back({.kind = saved.failure.kind,
                               .config = harness::to_text(saved.failure.trial.config),
                               .text = text_of(saved),
                               .saved_as = saved.path,
                               .place = place_in(saved.failure.report).value_or(otherwise)});
  }
  return report;
}

}  // namespace wavecheck::fuzz
