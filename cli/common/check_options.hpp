// The options that say what to look for, what counts as a failure, and where it is written. Every
// command that checks code takes the same ones.
#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/check/common/selection.hpp"
#include "model/finding/filter.hpp"
#include "model/finding/report.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's
class App;
}

namespace wavecheck::cli {

// The functions throw std::invalid_argument for a bad value or file.
struct CheckOptions {
  std::string check;  // empty if it was not given
  std::vector<std::string> fail_on;
  std::vector<std::string> suppression_files;
  bool no_default_suppressions = false;
  std::vector<std::string> libraries;
  std::vector<std::string> kernels;
  std::vector<std::string> reports;

  // Adds the options to a command, which this must outlive.
  void add_to(CLI::App& command);

  // Call it first. It tries every value, and prepares the reports as prepare_outputs does, along
  // with the command's other outputs. The suppression files count as inputs by themselves.
  void begin(std::vector<std::filesystem::path> inputs,
             std::vector<std::filesystem::path> other_outputs = {}) const;

  // What --check says; without it, the default kinds and those that --fail-on names.
  [[nodiscard]] std::string checks() const;
  [[nodiscard]] check::Selection selection() const { return check::Selection::parse(checks()); }
  [[nodiscard]] finding::Filter filter() const;
  [[nodiscard]] std::set<finding::Kind> failing_warnings() const;
  // A message for each --kernel that fits none of these names.
  [[nodiscard]] std::vector<std::string> unmatched_kernels(
      const std::set<std::string>& names) const;

  // A report that has these checks and findings. Those that are suppressed are only counted.
  [[nodiscard]] finding::Report report_of(std::span<const finding::Finding> findings) const;
  void write_reports(const finding::Report& report) const;

  // For a `wavecheck run` in any folder: all but --report.
  [[nodiscard]] std::vector<std::string> to_arguments() const;
};

}  // namespace wavecheck::cli
