#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <memory>

#include "cli/commands.hpp"
#include "cli/number_option.hpp"
#include "cli/run_program.hpp"

namespace wavecheck::cli {
namespace {

int status_of(const RunOutcome& outcome) {
  const spool::Results& results = outcome.results;
  if (!results.unsupported.empty()) return kUnsupported;
  if (!results.errors.empty()) return kBadInput;
  const bool only_warnings =
      std::ranges::all_of(results.findings, finding::is_warning, &finding::Finding::kind);
  return only_warnings ? outcome.status : kFindings;
}

}  // namespace

int count_own_arguments(const CLI::App& app, int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  if (argc < 3) return argc;
  if (words[1] == "cc") return argc == 3 && words[2] == "--help" ? 3 : 2;
  if (words[1] == "fuzz") return static_cast<int>(std::ranges::find(words, "--") - words.begin());
  if (words[1] != "run") return argc;
  size_t own = 2;
  while (own < words.size() && words[own].starts_with('-') && words[own] != "--") {
    const CLI::Option* option = app.get_subcommand("run")->get_option_no_throw(words[own]);
    own += option != nullptr && option->get_items_expected_min() > 0 ? 2U : 1U;
  }
  return std::min(static_cast<int>(own), argc);
}

void add_run_command(CLI::App& app, const std::vector<std::string>& command, int& status) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App* run = app.add_subcommand("run", "Run an unmodified HIP program on the model");
  run->footer(
      "The program and its arguments follow the options.\n\n"
      "Example: wavecheck run --arch gfx942 --report findings.sarif -- ./gemm_test 512");
  run->add_option("--arch", options->settings.arch,
                  "The target (default: one that the program was built for)")
      ->type_name("A");
  run->add_option("--check", options->settings.checks, "What to look for (default: all)")
      ->type_name("all|none|KIND,...");
  run->add_option_function<std::string>(
         "--threads",
         [options](const std::string& text) {
           options->settings.threads =
               parse_number("--threads", text, 1U, spool::kMaxThreads,
                            "a number from 1 to " + std::to_string(spool::kMaxThreads));
         },
         "Threads that run workgroups (default: one for each processor)")
      ->type_name("N");
  run->add_option_function<std::string>(
         "--seed",
         [options](const std::string& text) {
           options->settings.seed = parse_number<std::uint64_t>("--seed", text, 0, UINT64_MAX,
                                                                "an unsigned 64-bit number");
         },
         "Varies the order of waves and workgroups (default: 0, in order)")
      ->type_name("S");
  run->add_option_function<std::string>(
         "--timeout",
         [options](const std::string& text) {
           options->timeout_seconds = parse_number("--timeout", text, 1e-9, 1e9,
                                                   "a positive number of seconds, up to 10^9");
         },
         "Kill the program after this long, and report a hang")
      ->type_name("SECONDS");
  run->add_option("--report", options->reports,
                  "Also write the findings to a .json, .xml or .sarif file")
      ->type_name("FILE")
      ->allow_extra_args(false);
  run->add_flag("--profile", options->settings.profile,
                "Count instructions, LDS bank conflicts and global bytes for each source line");
  run->add_option("--kernel", options->kernels,
                  "Report only on the kernels whose names fit; '*' stands for any text")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  run->add_option("--suppress", options->suppression_files,
                  "Leave out the findings that this file describes")
      ->type_name("FILE")
      ->allow_extra_args(false);
  run->callback([options, &command, &status] {
    const bool has_separator = !command.empty() && command.front() == "--";
    options->command.assign(command.begin() + int{has_separator}, command.end());
    status = status_of(run_program(*options));
  });
}

}  // namespace wavecheck::cli
