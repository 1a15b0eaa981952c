// One failed test case for each fault, or one that passed.
#include <fmt/core.h>

#include "model/finding/formats.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::finding {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      default: result += c;
    }
  }
  return result;
}

std::string escaped_lines(std::string_view text) {
  std::string result;
  for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    result.append(escaped(text.substr(0, end))) += '\n';
    text.remove_prefix(end + 1);
  }
  return result + escaped(text);
}

std::string outcome_of(const Finding& finding) {
  const std::string text = escaped_lines(to_text(finding));
  if (is_warning(finding.kind)) return fmt::format("<system-err>{}</system-err>", text);
  return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", name_of(finding.kind),
                     escaped(finding.message), text);
}

}  // namespace

std::string render_junit(const Report& report) {
  const std::string suite = escaped(fmt::format("{} on {}", report.subject, report.target));
  std::string cases;
  std::size_t tests = 0;
  const auto add_case = [&](std::string_view name, std::string_view outcome) {
    ++tests;
    cases += fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", suite,
                         escaped(name), outcome);
  };

  std::size_t failures = 0;
  for (const Finding& finding : report.findings) {
    if (!is_warning(finding.kind)) ++failures;
    add_case(fmt::format("{} at {}", name_of(finding.kind), place_of(finding.location)),
             outcome_of(finding));
  }
  for (const FailedConfig& failed : report.failures) {
    ++failures;
    add_case(failed.config, fmt::format(R"(<failure type="{0}" message="{0}">{1}</failure>)",
                                        escaped(failed.kind), escaped_lines(failed.text)));
  }
  if (report.configs_passed) add_case(fmt::format("{} configs passed", *report.configs_passed), "");
  for (const std::string& reason : report.unsupported)
    add_case("unsupported",
             fmt::format(R"(<error type="unsupported" message="{}"/>)", escaped(reason)));
  // What stops a run also sets the status, and has its case already.
  if (report.program_status != 0 && report.unsupported.empty()) {
    ++failures;
    add_case("exit status",
             fmt::format(R"(<failure type="status" message="the program ended with status {}"/>)",
                         report.program_status));
  }
  if (tests == 0) add_case("no findings", "");

  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="wavecheck">
  <testsuite name="{}" tests="{}" failures="{}" errors="{}">
    <properties><property name="wavecheck" value="{}"/></properties>
{}  </testsuite>
</testsuites>
)",
                     suite, tests, failures, report.unsupported.size(), WAVECHECK_VERSION, cases);
}

}  // namespace wavecheck::finding
