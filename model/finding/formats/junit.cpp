// One test case for each fault. A command that failed never gives a report that passes.
#include <fmt/format.h>

#include "model/finding/formats/formats.hpp"
#include "model/finding/text.hpp"
#include "model/finding/xml.hpp"

namespace wavecheck::finding {
namespace {

class Suite {
 public:
  explicit Suite(std::string_view name) : name_(xml_escaped(name)) {}

  void pass(std::string_view name, std::string_view remarks = {}) {
    add(name,
        remarks.empty() ? "" : fmt::format("<system-err>{}</system-err>", xml_escaped(remarks)));
  }
  // The subject is at fault.
  void failure(std::string_view name, std::string_view type, std::string_view message,
               std::string_view text = {}) {
    ++failures_;
    add(name, element("failure", type, message, text));
  }
  // The subject could not be checked.
  void error(std::string_view type, std::string_view message) {
    ++errors_;
    add(type, element("error", type, message, {}));
  }
  void property(std::string_view name, std::string_view value) {
    properties_ +=
        fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", name, xml_escaped(value));
  }

  [[nodiscard]] bool is_empty() const { return tests_ == 0; }
  [[nodiscard]] bool passes() const { return failures_ + errors_ == 0; }

  [[nodiscard]] std::string document() const {
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="wavecheck">
  <testsuite name="{}" tests="{}" failures="{}" errors="{}">
    <properties>
{}    </properties>
{}  </testsuite>
</testsuites>
)",
                       name_, tests_, failures_, errors_, properties_, cases_);
  }

 private:
  static std::string element(std::string_view tag, std::string_view type, std::string_view message,
                             std::string_view text) {
    const std::string start =
        fmt::format(R"(<{} type="{}" message="{}")", tag, xml_escaped(type), xml_escaped(message));
    return text.empty() ? start + "/>" : fmt::format("{}>{}</{}>", start, xml_escaped(text), tag);
  }

  void add(std::string_view name, std::string_view outcome) {
    ++tests_;
    cases_ += fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", name_,
                          xml_escaped(name), outcome);
  }

  std::string name_, properties_, cases_;
  std::size_t tests_ = 0, failures_ = 0, errors_ = 0;
};

void add_properties(Suite& suite, const Report& report) {
  suite.property("wavecheck", WAVECHECK_VERSION);
  suite.property("summary", summary_of(report));
  suite.property("status", std::to_string(report.status));
  suite.property("launches", std::to_string(report.launches));
  suite.property("kernels", std::to_string(report.kernels));
  suite.property("targets", report.targets_text());
  suite.property("targets_not_run", fmt::to_string(fmt::join(report.targets_not_run, ",")));
  suite.property("checks", report.checks);
  suite.property("suppressed", std::to_string(report.suppressed_count()));
}

}  // namespace

std::string render_junit(const Report& report) {
  Suite suite(report.targets.empty() ? report.subject
                                     : report.subject + " on " + report.targets_text());
  add_properties(suite, report);
  for (const Finding& finding : report.findings) {
    const std::string name =
        fmt::format("{} at {}", name_of(finding.kind), place_of(finding.location));
    if (report.fails_on(finding))
      suite.failure(name, name_of(finding.kind), finding.message, to_text(finding));
    else
      suite.pass(name, to_text(finding));
  }
  for (const FailedConfig& failed : report.failures)
    suite.failure(failed.config, failed.kind, failed.kind, failed.text);
  if (report.configs_passed > 0U)
    suite.pass(fmt::format("{} configs passed", *report.configs_passed));
  for (const std::string& reason : report.unsupported) suite.error("unsupported", reason);
  for (const std::string& reason : report.errors) suite.error("error", reason);

  // What stops a run has its case already.
  if (program_failed_by_itself(report) && report.unsupported.empty() && report.errors.empty())
    suite.failure("exit status", "status",
                  fmt::format("the program ended with status {}", report.program_status));
  if (report.status != 0 && suite.passes()) suite.error("not-checked", summary_of(report));
  if (suite.is_empty()) suite.pass(report.checked_nothing() ? "no launch" : "no findings");
  return suite.document();
}

}  // namespace wavecheck::finding
