#include <fmt/format.h>

#include <algorithm>

#include "model/finding/formats/formats.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::finding {
namespace {

std::string what_ran(const Report& report) {
  std::string text =
      report.instructions_linted
          ? fmt::format("{} in {}", counted(*report.instructions_linted, "instruction"),
                        counted(report.kernels, "kernel"))
      : report.launches == 0
          ? "no launch"
          : fmt::format("{} of {}", counted(report.launches, "launch", "launches"),
                        counted(report.kernels, "kernel"));
  if (!report.targets.empty()) text += fmt::format(" on {}", fmt::join(report.targets, ", "));
  return text;
}

std::string what_was_found(const Report& report) {
  const auto warnings =
      static_cast<std::uint64_t>(std::ranges::count_if(report.findings, [](const Finding& finding) {
        return severity_of(finding) == Severity::warning;
      }));
  const std::uint64_t errors = report.findings.size() - warnings;
  std::vector<std::string> parts;
  if (!report.failures.empty()) parts.push_back(counted(report.failures.size(), "failure"));
  if (errors != 0) parts.push_back(counted(errors, "error"));
  if (warnings != 0) parts.push_back(counted(warnings, "warning"));
  if (parts.empty())
    parts.emplace_back(report.checked_nothing() ? "nothing checked" : "no findings");
  if (const std::uint64_t suppressed = report.suppressed_count(); suppressed != 0)
    parts.push_back(with_commas(suppressed) + " suppressed");
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string summary_of(const Report& report) {
  std::string text = fmt::format("{}: {}", what_ran(report), what_was_found(report));
  if (!report.unsupported.empty() || !report.errors.empty()) text += "; incomplete";
  if (program_failed_by_itself(report))
    text += fmt::format("; the program ended with status {}", report.program_status);
  if (report.checks != "default") text += "; checks: " + report.checks;
  if (!report.targets_not_run.empty())
    text += fmt::format("; not run: {}", fmt::join(report.targets_not_run, ", "));
  for (const std::string& note : report.notes) text += "; " + note;
  return printable(text);
}

}  // namespace wavecheck::finding
