#include "cli/launch/replay.hpp"

#include <fmt/core.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <fstream>
#include <future>

#include "cli/common/terminal.hpp"
#include "cli/exit_status.hpp"
#include "cli/number_option.hpp"
#include "model/finding/printer.hpp"
#include "model/finding/text.hpp"
#include "model/saved/launch_file.hpp"
#include "model/target/unsupported.hpp"
#include "model/trace/comparison.hpp"
#include "model/trace/value_text.hpp"

namespace wavecheck::cli {
namespace {

using finding::printable;

std::optional<std::string> run_within(saved::Replay& replay,
                                      std::optional<toolchain::Seconds> limit) {
  std::future<std::optional<std::string>> end =
      std::async(std::launch::async, &saved::Replay::run, &replay);
  if (limit && end.wait_for(*limit) == std::future_status::timeout) replay.device().time_is_up();
  return end.get();
}

std::vector<finding::FailedConfig> compare_results(const saved::Replay& replay,
                                                   const std::string& path,
                                                   const trace::OrderedAtomics& atomics,
                                                   const trace::Tolerance& tolerance) {
  const trace::Comparison comparison = compare(replay, atomics, tolerance);
  std::vector<finding::FailedConfig> disagreements;
  for (const trace::Difference& difference : comparison.differences) {
    fmt::print(stderr, "{}  wavecheck why {} {} {}\n", difference.text,
               printable(toolchain::shell_word(path)), toolchain::shell_word(difference.buffer),
               difference.offset);
    if (!difference.is_tolerated)
      disagreements.push_back({"disagreement", difference.buffer, difference.text, path});
  }
  const std::string& card = replay.launch().card;
  if (disagreements.empty())
    fmt::print("the model gives {} as {}, in {}\n",
               comparison.differences.empty() ? "the same bits" : "nearly the same values",
               card.empty() ? "the saved run" : printable(card),
               finding::bytes_text(comparison.bytes_compared));
  std::fflush(stdout);
  return disagreements;
}

}  // namespace

void LaunchReplayOptions::add_to(CLI::App& command) {
  add_whole_number(command, "--ulps", ulps, std::uint64_t{0},
                   "How far a launch's floats may differ, if an instruction explains it")
      ->type_name("N");
  command
      .add_option("--as", format,
                  "The format of a launch's results (default: that of their arithmetic)")
      ->type_name("FORMAT");
}

bool names_launch(const std::string& path) {
  if (path.ends_with(saved::kExtension)) return true;
  // An attachment is often renamed. No other file of wavecheck's is a Zstandard frame.
  std::string start(4, '\0');
  if (std::error_code error; std::filesystem::is_regular_file(path, error))
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\x28\xb5\x2f\xfd";
}

int replay_launch(const saved::Launch& launch, const std::string& path,
                  const LaunchReplayOptions& options) {
  const CheckOptions& checks = options.checks;
  const trace::Tolerance tolerance{
      options.ulps,
      options.format.empty() ? nullptr : &trace::element_format_named(options.format)};
  finding::Printer printer(colour_for_errors());
  trace::OrderedAtomics atomics;
  saved::Replay replay(
      launch, {.checks = checks.selection(), .filter = checks.filter(), .observers = {&atomics}});
  std::optional<std::string> abort;
  std::vector<std::string> unsupported;
  try {
    abort = run_within(replay, options.timeout);
    if (!abort) replay.hand_results_to_host();
  } catch (const Unsupported& error) {
    unsupported.emplace_back(error.what());
  }

  finding::Report report = checks.report_of(replay.device().findings());
  for (const finding::Finding& found : report.findings)
    fmt::print(stderr, "{}", printer.add(found));
  fmt::print(stderr, "{}", printer.finish());
  report.subject = std::filesystem::path(path).filename();
  report.launches = report.kernels = 1;
  report.targets = {launch.target};
  const std::set<std::string> approximate = replay.device().approximate_instructions();
  report.approximate_instructions.assign(approximate.begin(), approximate.end());
  report.unsupported = unsupported;
  report.errors = checks.unmatched_kernels({replay.kernel().display_name});
  for (const std::string& error : report.errors)
    fmt::print(stderr, "wavecheck: error: {}\n", error);

  if (!unsupported.empty()) {
    fmt::print(stderr, "wavecheck: unsupported: {}\n", unsupported[0]);
  } else if (abort) {
    fmt::print(stderr, "wavecheck: error: {}\n", *abort);
    report.failures = {{"abort", replay.kernel().display_name, *abort + '\n', path}};
  } else if (!launch.completed) {
    fmt::print(
        stderr, "wavecheck: note: {}\n",
        report.notes.emplace_back("the saved launch did not end, so no results are compared"));
  } else {
    report.failures = compare_results(replay, path, atomics, tolerance);
  }

  const bool has_fault =
      std::ranges::any_of(report.findings, [&](auto& found) { return report.fails_on(found); });
  report.status = !unsupported.empty()       ? kUnsupported
                  : !report.errors.empty()   ? kBadInput
                  : has_fault                ? kFindings
                  : !report.failures.empty() ? kPropertyFailed
                                             : kClean;
  checks.write_reports(report);
  fmt::print(stderr, "wavecheck: {}\n", summary_of(report));
  return report.status;
}

}  // namespace wavecheck::cli
