#include "cli/common/check_options.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "cli/common/outputs.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAllWarnings = "warnings";
constexpr std::size_t kMostKernelsNamed = 8;

std::vector<std::string> words_in(std::span<const std::string> lists) {
  std::vector<std::string> words;
  for (std::string list : lists) {
    std::ranges::replace(list, ',', ' ');
    std::istringstream stream(list);
    const std::size_t before = words.size();
    for (std::string word; stream >> word;) words.push_back(word);
    if (words.size() == before)
      throw std::invalid_argument("--fail-on needs 'warnings' or a list of kinds");
  }
  return words;
}

std::string some_of(const std::set<std::string>& kernels) {
  std::vector<std::string> names;
  for (const std::string& kernel : kernels) {
    if (names.size() == kMostKernelsNamed) break;
    names.push_back(finding::shorten_name(kernel));
  }
  if (kernels.size() > names.size())
    names.push_back(fmt::format("and {} more", kernels.size() - names.size()));
  return fmt::to_string(fmt::join(names, "; "));
}

}  // namespace

void CheckOptions::add_to(CLI::App& command) {
  const auto add_repeated = [&](const char* name, std::vector<std::string>& values,
                                const char* type, const char* description) {
    command.add_option(name, values, description)->type_name(type)->allow_extra_args(false);
  };
  command
      .add_option_function<std::string>(
          "--check",
          [this](const std::string& text) {
            check::Selection::parse(text);
            check = text;
          },
          "What to look for; 'default' may stand in a list (default: default)")
      ->type_name("default|all|none|KIND,...");
  add_repeated("--fail-on", fail_on, "warnings|KIND,...", "These warnings give status 66 too");
  add_repeated("--kernel", kernels, "PATTERN",
               "Report only on the kernels whose names fit; '*' stands for any text");
  add_repeated("--suppress", suppression_files, "FILE",
               "Leave out the findings that this file describes");
  command.add_flag("--no-default-suppressions", no_default_suppressions,
                   "Also report what is known to be harmless in libraries");
  add_repeated("--library", libraries, "DIR",
               "Code there is not yours, so findings are located at its callers");
  add_repeated("--report", reports, "FILE",
               "Also write the findings to a .json, .xml (JUnit) or .sarif file");
}

void CheckOptions::begin(std::vector<fs::path> inputs, std::vector<fs::path> other_outputs) const {
  for (const std::string& report : reports) finding::report_format_of(report);
  inputs.insert(inputs.end(), suppression_files.begin(), suppression_files.end());
  const std::set<fs::path> each_once(reports.begin(), reports.end());
  other_outputs.insert(other_outputs.end(), each_once.begin(), each_once.end());
  prepare_outputs(other_outputs, inputs);

  const check::Selection selected = selection();
  for (const std::string& word : words_in(fail_on))
    if (word != kAllWarnings && !selected.contains(finding::kind_named(word)))
      throw std::invalid_argument(
          fmt::format("--fail-on names {}, which --check {} does not look for", word, check));
  static_cast<void>(filter().to_text());
}

std::string CheckOptions::checks() const {
  if (!check.empty()) return check;
  std::string kinds = "default";
  for (const std::string& word : words_in(fail_on))
    if (word != kAllWarnings && !check::Selection::parse(kinds).contains(finding::kind_named(word)))
      kinds += "," + word;
  return kinds;
}

finding::Filter CheckOptions::filter() const {
  finding::Filter filter;
  for (const std::string& pattern : kernels) filter.add_kernel(pattern);
  for (const std::string& path : suppression_files) filter.add_suppression_file(path);
  for (const std::string& folder : libraries) filter.add_library(folder);
  filter.use_default_suppressions(!no_default_suppressions);
  return filter;
}

std::set<finding::Kind> CheckOptions::failing_warnings() const {
  std::set<finding::Kind> kinds;
  for (const std::string& word : words_in(fail_on))
    for (const finding::Kind kind : finding::all_kinds())
      if (word == kAllWarnings || word == name_of(kind)) kinds.insert(kind);
  return kinds;
}

std::vector<std::string> CheckOptions::unmatched_kernels(const std::set<std::string>& names) const {
  std::vector<std::string> messages;
  for (const std::string& pattern : kernels) {
    finding::Filter only;
    only.add_kernel(pattern);
    if (std::ranges::any_of(names,
                            [&](const std::string& name) { return only.keeps_kernel(name); }))
      continue;
    messages.push_back(finding::printable(
        fmt::format("--kernel '{}' fits none of the kernels{}", pattern,
                    names.empty() ? ", as none ran" : " that ran: " + some_of(names))));
  }
  return messages;
}

finding::Report CheckOptions::report_of(std::span<const finding::Finding> findings) const {
  finding::Report report{.checks = checks(), .failing_warnings = failing_warnings()};
  for (const finding::Finding& found : findings) {
    if (found.suppressed)
      ++report.suppressed[found.suppressed_by];
    else
      report.findings.push_back(found);
  }
  return report;
}

void CheckOptions::write_reports(const finding::Report& report) const {
  for (const std::string& path : reports)
    write_output(path, render(report, finding::report_format_of(path)));
}

std::vector<std::string> CheckOptions::to_arguments() const {
  std::vector<std::string> arguments{"--check=" + checks()};
  for (const std::string& list : fail_on) arguments.push_back("--fail-on=" + list);
  for (const std::string& pattern : kernels) arguments.push_back("--kernel=" + pattern);
  for (const std::string& path : suppression_files)
    arguments.push_back("--suppress=" + fs::absolute(path).string());
  for (const std::string& path : libraries)
    arguments.push_back("--library=" + fs::absolute(path).string());
  if (no_default_suppressions) arguments.emplace_back("--no-default-suppressions");
  return arguments;
}

}  // namespace wavecheck::cli
