// The format "wavecheck-findings". It is released, so fields are only ever added.
#include "model/finding/formats/formats.hpp"
#include "model/finding/json.hpp"

namespace wavecheck::finding {
namespace {

constexpr int kReportVersion = 1;

Json failures_of(const Report& report) {
  Json failures = Json::array();
  for (const FailedConfig& failed : report.failures)
    failures.push_back({{"kind", failed.kind},
                        {"config", failed.config},
                        {"text", failed.text},
                        {"saved_as", failed.saved_as},
                        {"place", json_of(failed.place)}});
  return failures;
}

}  // namespace

std::string render_json(const Report& report) {
  Json findings = Json::array();
  for (const Finding& finding : report.findings) findings.push_back(json_of(finding));
  Json suppressions = Json::array();
  for (const auto& [rule, count] : report.suppressed)
    suppressions.push_back({{"rule", rule}, {"count", count}});
  Json stoppages = report.unsupported;
  for (const std::string& error : report.errors) stoppages.push_back(error);

  Json json{{"format", "wavecheck-findings"},
            {"version", kReportVersion},
            {"subject", report.subject},
            {"summary", summary_of(report)},
            {"status", report.status},
            {"program_status", report.program_status},
            {"launches", report.launches},
            {"kernels", report.kernels},
            {"target", report.targets_text()},
            {"targets", report.targets},
            {"targets_not_run", report.targets_not_run},
            {"checks", report.checks},
            {"notes", report.notes},
            {"findings", findings},
            {"suppressed", report.suppressed_count()},
            {"suppressions", suppressions},
            {"unsupported", stoppages},
            {"approximate_instructions", report.approximate_instructions}};
  if (report.instructions_linted) json["instructions"] = *report.instructions_linted;
  if (report.configs_passed)
    json.update({{"configs_passed", *report.configs_passed}, {"failures", failures_of(report)}});
  return dump(json, 2) + '\n';
}

}  // namespace wavecheck::finding
