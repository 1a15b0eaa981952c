#include "model/finding/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "model/finding/formats/formats.hpp"

namespace wavecheck::finding {

bool Report::fails_on(const Finding& finding) const {
  return severity_of(finding) == Severity::error || failing_warnings.contains(finding.kind);
}

std::uint64_t Report::suppressed_count() const {
  std::uint64_t total = 0;
  for (const auto& [rule, count] : suppressed) total += count;
  return total;
}

std::string Report::targets_text() const { return fmt::to_string(fmt::join(targets, ",")); }

bool program_failed_by_itself(const Report& report) {
  const bool was_stopped = !report.unsupported.empty() || !report.errors.empty() ||
                           std::ranges::count(report.findings, Kind::hang, &Finding::kind) != 0;
  return report.program_status != 0 && !(was_stopped && report.program_status == report.status);
}

ReportFormat report_format_of(const std::filesystem::path& path) {
  if (path.extension() == ".json") return ReportFormat::json;
  if (path.extension() == ".xml") return ReportFormat::junit;
  if (path.extension() == ".sarif") return ReportFormat::sarif;
  throw std::invalid_argument(
      fmt::format("the report '{}' must end in .json, .xml (JUnit) or .sarif", path.string()));
}

std::string render(const Report& report, ReportFormat format) {
  if (format == ReportFormat::junit) return render_junit(report);
  return format == ReportFormat::sarif ? render_sarif(report) : render_json(report);
}

}  // namespace wavecheck::finding
