#include "fuzz/campaign/report.hpp"

#include <fmt/core.h>

#include <sstream>

#include "fuzz/compile/program_compiler.hpp"
#include "model/finding/text.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::fuzz {
namespace {

using finding::counted;
using finding::printable;
using finding::with_commas;

// Nothing for a count of zero.
std::string clause(std::uint64_t count, std::string_view words) {
  return count == 0 ? "" : fmt::format(", {} {}", with_commas(count), words);
}

// ", 18 not valid, 2 not supported"
std::string passed_over(const Tally& tally) {
  return clause(tally.invalid, "not valid") + clause(tally.not_supported, "not supported") +
         clause(tally.runs_not_supported, tally.runs_not_supported == 1
                                              ? "problem not supported"
                                              : "problems not supported") +
         clause(tally.saved_not_run, "saved but not run");
}

}  // namespace

std::string printable_lines(const std::string& text) {
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) result.append(printable(line)) += '\n';
  return result;
}

std::string text_of(const SavedFailure& saved) {
  const Failure& failure = saved.failure;
  std::string text =
      fmt::format("{}{} with {}\n", failure.kind, saved.shrunk ? "" : " (not shrunk to the end)",
                  printable(harness::to_text(failure.trial.config)));
  if (!failure.trial.problem.entries().empty())
    text += printable("on " + harness::to_text(failure.trial.problem)) + '\n';
  return text + printable_lines(failure.report) +
         fmt::format("replay: wavecheck replay {}\n", printable(toolchain::shell_word(saved.path)));
}

std::string summary_of(const Tally& tally) {
  return fmt::format("{} ({} passed, {} failed){}{}; {} of {} covered; {}",
                     counted(tally.passed + tally.failed, "config"), with_commas(tally.passed),
                     with_commas(tally.failed), passed_over(tally), clause(tally.replayed, "saved"),
                     with_commas(tally.pairs_covered), counted(tally.pairs, "pair"),
                     counted(tally.failures.size(), "failure"));
}

finding::Report report_of(const Origin& origin, const Tally& tally) {
  finding::Report report = tally.checked;
  report.subject = origin.name();
  report.targets = {origin.arch};
  report.configs_passed = tally.passed;
  if (const std::string text = passed_over(tally); !text.empty())
    report.notes.push_back("passed over: " + text.substr(2));
  for (const SavedFailure& saved : tally.failures) {
    const Failure& failure = saved.failure;
    const finding::Frame otherwise{.file = origin.family.empty() ? origin.source : saved.path};
    report.failures.push_back({.kind = failure.kind,
                               .config = harness::to_text(failure.trial.config),
                               .text = text_of(saved),
                               .saved_as = saved.path,
                               .place = !failure.place.file.empty() ? failure.place
                                        : failure.kind == kCompileError
                                            ? first_error_in(failure.report).value_or(otherwise)
                                            : otherwise});
  }
  return report;
}

}  // namespace wavecheck::fuzz
