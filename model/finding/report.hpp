// The files that `--report` writes. docs/reference/reports.md describes their fields.
#pragma once

#include <filesystem>
#include <optional>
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

struct Report {
  std::string subject;  // what was checked, such as the program's name
  std::string target;
  std::vector<Finding> findings;
  std::vector<std::string> unsupported;  // what stopped the run, if anything did
  std::vector<std::string> approximate_instructions;
  int program_status = 0;                       // 128 + N if signal N ended it
  std::size_t suppressed = 0;                   // how many findings were left out
  std::optional<std::uint64_t> configs_passed;  // this and the next are the fuzzer's
  std::vector<FailedConfig> failures;
};

enum class ReportFormat { json, junit, sarif };

// By the extension: .json, .xml or .sarif. Any other throws std::invalid_argument.
ReportFormat report_format_of(const std::filesystem::path& path);

std::string render(const Report& report, ReportFormat format);

// In the format that the extension names. Throws std::invalid_argument if it cannot be written.
void write_report(const Report& report, const std::filesystem::path& path);

}  // namespace wavecheck::finding
