#include <fmt/core.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <memory>

#include "cli/commands.hpp"
#include "cli/launch/save_options.hpp"
#include "cli/number_option.hpp"
#include "cli/run/run.hpp"

namespace wavecheck::cli {
namespace {

constexpr const char* kStatuses = R"(Exit status, the first that applies:
  69     Something that is not modelled stopped a process
  2      Bad usage or bad input, or results were lost
  66     There is an error among the findings, or a warning that --fail-on names
  other  The program's own, if it failed; 128 + N if signal N ended it or interrupted the run
  2      A process crashed or left a launch unfinished, or a --kernel fits no kernel that ran
  77     No kernel was launched
  0      Kernels ran, and nothing was found
)";

std::string footer() {
  std::string text = "The program and its arguments follow the options.\n\nKinds of finding:\n";
  for (const finding::Kind kind : finding::all_kinds()) {
    const finding::KindInfo& info = info_of(kind);
    text += fmt::format("  {:<20}{:<9}{}{}\n", info.name, name_of(info.severity), info.summary,
                        info.checked == finding::Checked::on_request ? " (on request)" : "");
  }
  return text + "\n" + kStatuses +
         "\nExample: wavecheck run --arch all --report findings.sarif -- ./gemm_test 512";
}

}  // namespace

int count_own_arguments(const CLI::App& app, int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  if (argc < 3) return argc;
  if (words[1] == "cc") return argc == 3 && words[2] == "--help" ? 3 : 2;
  if (words[1] == "fuzz" || words[1] == "record")
    return static_cast<int>(std::ranges::find(words, "--") - words.begin());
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
  CLI::App* run = app.add_subcommand("run", "Run an unmodified HIP or Python program on the model");
  run->footer(footer());
  run->add_option("--arch", options->archs,
                  "The target; may be repeated, and 'all' is each that the program has code for "
                  "(default: one of those)")
      ->type_name("A|all")
      ->delimiter(',')
      ->allow_extra_args(false);
  options->checking.add_to(*run);
  run->add_flag("--allow-empty", options->allow_empty,
                "Keep the program's status even if it launched no kernel");
  run->add_flag("--allow-unfinished", options->allow_unfinished,
                "Keep it even if a process crashed or left a launch unfinished");
  run->add_option_function<std::string>(
         "--devices",
         [options](const std::string& text) {
           options->settings.devices =
               parse_number("--devices", text, 1U, spool::kMaxDevices,
                            "a number from 1 to " + std::to_string(spool::kMaxDevices));
         },
         "GPUs that a HIP program sees (default: 1)")
      ->type_name("N");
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
  run->add_option_function<std::string>(
         "--configs",
         [options](const std::string& text) {
           options->settings.configs =
               text == "all"
                   ? UINT32_MAX
                   : parse_number("--configs", text, 1U, UINT32_MAX, "a positive number, or all");
         },
         "How many configs each Triton autotuning tries (default: as many as are cheap)")
      ->type_name("N|all");
  run->add_flag("--profile", options->settings.profile,
                "Count instructions, LDS bank conflicts and global bytes for each source line");
  run->add_option("--coverage", options->coverage_file,
                  "Write which lines of device code ran, and which did not, in lcov's format")
      ->type_name("FILE");
  add_save_limits(
      *run, options->quota,
      run->add_option("--save", options->save_folder,
                      "Save the launches that --kernel chooses, for replay, why and debug")
          ->type_name("DIR"));
  run->callback([options, &command, &status] {
    const bool has_separator = !command.empty() && command.front() == "--";
    options->command.assign(command.begin() + int{has_separator}, command.end());
    status = run_program(*options);
  });
}

}  // namespace wavecheck::cli
