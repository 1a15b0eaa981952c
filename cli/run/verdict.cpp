#include "cli/run/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cli/exit_status.hpp"

namespace wavecheck::cli {
namespace {

void append(std::vector<std::string>& list, const auto& more) {
  list.insert(list.end(), more.begin(), more.end());
}

// A program that fails has told of its crash itself.
bool fails_for_unfinished(const Outcome& whole, const RunOptions& options) {
  return !options.allow_unfinished && whole.exit.status == 0;
}

// Why a run that has nothing else against it is still no pass.
std::vector<std::string> gaps_in(const Outcome& whole, const RunOptions& options) {
  const spool::Results& results = whole.results;
  std::vector<std::string> gaps;
  if (fails_for_unfinished(whole, options)) append(gaps, results.unfinished);
  if (results.launches != 0 || !options.allow_empty)
    append(gaps, options.checking.unmatched_kernels(results.kernels));
  return gaps;
}

int status_of(const Outcome& whole, const finding::Report& report, const RunOptions& options) {
  if (!whole.results.unsupported.empty()) return kUnsupported;
  if (!whole.results.errors.empty()) return kBadInput;
  bool was_stopped = false;  // a kernel, by the interruption; that makes a hang, but is no fault
  for (const finding::Finding& found : report.findings) {
    if (whole.interruption != 0 && found.kind == finding::Kind::hang)
      was_stopped = true;
    else if (report.fails_on(found))
      return kFindings;
  }
  // This goes before 77, which test runners may take for a skip.
  if (whole.exit.status != 0 && !was_stopped) return whole.exit.status;
  if (whole.interruption != 0) return 128 + whole.interruption;
  if (!gaps_in(whole, options).empty()) return kBadInput;
  return whole.has_empty_pass && !options.allow_empty ? kNothingChecked : kClean;
}

}  // namespace

finding::Report report_on_pass(const Outcome& pass, const RunOptions& options) {
  const spool::Results& results = pass.results;
  finding::Report report = options.checking.report_of(results.findings);
  report.subject = options.command.front();
  report.launches = results.launches;
  report.kernels = results.kernels.size();
  append(report.targets, results.targets_run());
  append(report.approximate_instructions, results.approximate_instructions);
  append(report.unsupported, results.unsupported);
  append(report.errors, results.errors);
  report.program_status = pass.exit.status;
  return report;
}

finding::Report report_on_run(const Outcome& whole, const RunOptions& options) {
  finding::Report report = report_on_pass(whole, options);
  append(report.targets_not_run, whole.results.targets_not_run());
  append(report.notes, whole.results.notes);
  if (!fails_for_unfinished(whole, options)) append(report.notes, whole.results.unfinished);
  if (whole.has_empty_pass && report.launches != 0)
    report.notes.emplace_back("some target had no launch");
  append(report.errors, gaps_in(whole, options));
  if (whole.interruption != 0)
    report.errors.push_back(fmt::format("the run was interrupted by signal {} ({})",
                                        whole.interruption, strsignal(whole.interruption)));
  report.status = status_of(whole, report, options);
  return report;
}

}  // namespace wavecheck::cli
