// What a command says at its end: in one line, and in the files that `--report` writes.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/finding/finding.hpp"

namespace wavecheck::finding {

// A config that the fuzzer found to fail.
struct FailedConfig {
  std::string kind;  // of a finding, or another such as "wrong-result"
  std::string config;
  std::string text;  // whole lines
  std::string saved_as;
  Frame place;
};

// What a command checked, what it found, and what it left out. docs/reference/reports.md describes
// the fields as users see them.
struct Report {
  std::string subject;  // such as the program's name

  std::uint64_t launches = 0;
  std::uint64_t kernels = 0;                 // different ones, among those launches
  std::vector<std::string> targets;          // that were run
  std::vector<std::string> targets_not_run;  // although the subject has code for them
  std::string checks = "default";            // as --check names them

  std::vector<Finding> findings;
  std::set<Kind> failing_warnings;  // those that --fail-on makes errors
  // How many findings each suppression, or --kernel, left out; by the text of that rule.
  std::map<std::string, std::uint64_t> suppressed;
  std::vector<std::string> approximate_instructions;
  // These two are what stopped the run or spoilt it, if anything did.
  std::vector<std::string> unsupported;
  std::vector<std::string> errors;
  std::vector<std::string> notes;  // what was left out, although that is no failure

  int program_status = 0;  // 128 + N if signal N ended it
  int status = 0;          // wavecheck's own

  std::optional<std::uint64_t> configs_passed;  // this and the next are the fuzzer's
  std::vector<FailedConfig> failures;
  std::optional<std::uint64_t> instructions_linted;  // by `lint`, which launches nothing

  [[nodiscard]] bool checked_nothing() const { return instructions_linted.value_or(launches) == 0; }

  // Whether this finding makes the command fail.
  [[nodiscard]] bool fails_on(const Finding& finding) const;
  [[nodiscard]] std::uint64_t suppressed_count() const;
  // "gfx942,gfx1100"
  [[nodiscard]] std::string targets_text() const;
};

// The line that ends a run, without "wavecheck: " and without a newline:
// "3 launches of 2 kernels on gfx942: 1 error, 4 suppressed; not run: gfx1100".
std::string summary_of(const Report& report);

enum class ReportFormat { json, junit, sarif };

// By the extension: .json, .xml or .sarif. Any other throws std::invalid_argument.
ReportFormat report_format_of(const std::filesystem::path& path);

std::string render(const Report& report, ReportFormat format);

}  // namespace wavecheck::finding
