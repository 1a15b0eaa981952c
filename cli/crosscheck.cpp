#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>

#include "cli/commands.hpp"
#include "cli/common/outputs.hpp"
#include "cli/launch/on_card.hpp"
#include "cli/number_option.hpp"
#include "cli/progress.hpp"
#include "crosscheck/folder.hpp"
#include "crosscheck/local_gpu.hpp"
#include "crosscheck/report.hpp"
#include "model/finding/text.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::cli {
namespace {

using crosscheck::Verdict;

struct CrosscheckOptions {
  crosscheck::Selection selection;
  std::vector<std::string> cards;
  std::optional<std::string> kernels;
  std::string folder, results;
  bool any_kernels = false;
  unsigned timeout_seconds = 120;
  LaunchReplayOptions launch;

  [[nodiscard]] bool has_launches() const {
    return std::ranges::any_of(selection.saved, names_launch);
  }
  [[nodiscard]] harness::Headers headers() const {
    return kernels ? harness::device_headers_in(*kernels) : harness::device_headers();
  }
};

// A family that the card left out has not passed.
bool ran_every_family(const crosscheck::Results& results) {
  std::map<const harness::Family*, bool> ran;
  for (std::size_t i = 0; i < results.runs.size(); ++i)
    ran[results.trials[i].family] |= !results.runs[i].skipped;
  return std::ranges::all_of(ran, &decltype(ran)::value_type::second);
}

int status_of(const crosscheck::Results& results, const std::vector<Verdict>& verdicts) {
  using enum Verdict::Kind;
  const auto any = [&](Verdict::Kind kind) {
    return std::ranges::count(verdicts, kind, &Verdict::kind) > 0;
  };
  if (any(unsupported)) return kUnsupported;
  if (any(finding)) return kFindings;
  if (any(card) || any(model) || any(kernel)) return kPropertyFailed;
  return ran_every_family(results) ? kClean : kNoGpu;
}

int compare(const CrosscheckOptions& options, const std::string& file) {
  const harness::Headers kernels = options.headers();
  const crosscheck::Results results =
      crosscheck::read_results(file, options.any_kernels ? nullptr : &kernels);
  const std::size_t cases = results.trials.size();
  show_progress("judging " + finding::counted(cases, "case"), true);
  const std::vector<Verdict> verdicts = judge_all(
      results, kernels, toolchain::Seconds(options.timeout_seconds), [&](std::size_t judged) {
        show_progress(fmt::format("judged {} of {}", judged, finding::counted(cases, "case")));
      });
  show_progress("");
  fmt::print(stderr, "{}", disagreements(results, verdicts, options.kernels));
  fmt::print("{}", summary(results, verdicts));
  return status_of(results, verdicts);
}

int check_here(const CrosscheckOptions& options) {
  if (options.has_launches()) {
    LaunchReplayOptions replay = options.launch;
    replay.timeout = toolchain::Seconds(options.timeout_seconds);
    return crosscheck_launches(options.selection.saved, options.results, replay);
  }
  for (const std::string& name : options.selection.families) crosscheck::family_named(name);
  const harness::Headers kernels = options.headers();
  const std::optional<crosscheck::Vendor> vendor = crosscheck::find_gpu();
  // Older results would pass for those of a run that was cut short. Without a GPU nothing replaces
  // them, and they may have come from another machine.
  const std::vector<std::filesystem::path> outputs{options.results};
  if (!options.results.empty() && (vendor || !is_regular_file(outputs.front())))
    prepare_outputs(outputs, options.selection.saved);
  if (!vendor) {
    fmt::print(stderr,
               "wavecheck: skipped: no AMD or NVIDIA GPU answers here; `wavecheck crosscheck "
               "export DIR` makes a folder for a machine that has one\n");
    return kNoGpu;
  }
  const toolchain::TemporaryDirectory scratch;
  const std::string file =
      options.results.empty() ? (scratch.path() / "results.json").string() : options.results;
  run_on_local_gpu(*vendor, options.selection, kernels, file,
                   [](const std::string& step) { show_progress(step, true); });
  return compare(options, file);
}

void export_folder(const CrosscheckOptions& options) {
  if (options.has_launches())
    throw std::invalid_argument(
        "a launch needs no folder: run `wavecheck crosscheck --saved FILE` on the card's machine");
  std::vector<const harness::Machine*> cards;
  for (const std::string& name : options.cards)
    if (const auto* card = &crosscheck::machine_named(name); std::ranges::count(cards, card) == 0)
      cards.push_back(card);
  if (cards.empty()) {
    for (const Target& target : all_targets()) cards.push_back(&harness::machine_for(target));
    cards.push_back(&harness::nvidia_machine());
  }
  const auto plans = plan(options.selection, cards);
  crosscheck::write_project(options.folder, options.headers());
  for (std::size_t i = 0; i < cards.size(); ++i) {
    crosscheck::write_cases(options.folder, plans[i]);
    const std::size_t cases = plans[i].size();
    fmt::print("{:<8} {:>6} case{}\n", cards[i]->name, cases, cases == 1 ? "" : "s");
  }
  fmt::print(
      "On the GPU's machine: cd {} && cmake -B build && cmake --build build -j && "
      "build/runner\n",
      toolchain::shell_word(options.folder));
}

CLI::Option* add_kernels(CLI::App& command, CrosscheckOptions& options) {
  return command
      .add_option("--kernels", options.kernels, "An edited copy of device/ to use instead")
      ->type_name("DIR");
}

void add_timeout(CLI::App& command, CrosscheckOptions& options) {
  add_whole_number(command, "--timeout", options.timeout_seconds, 1U,
                   "A case that takes longer on the model hangs")
      ->type_name("SECONDS");
}

void add_selection(CLI::App& command, CrosscheckOptions& options) {
  crosscheck::Selection& selection = options.selection;
  const auto set_blocks = [&selection](const std::string& text) {
    selection.blocks = parse_number<std::int64_t>("--blocks", text, 0, device::kFloatBlocks,
                                                  "a whole number from 0 to 4096");
  };
  std::vector<CLI::Option*> generating{
      command
          .add_option("--family", selection.families,
                      "A family, or conversions; may be repeated (default: all)")
          ->allow_extra_args(false)
          ->type_name("F"),
      add_whole_number(command, "--seed", selection.seed, std::uint64_t{0},
                       "Chooses the configs and the cases")
          ->type_name("S"),
      command
          .add_option_function<std::string>("--blocks", set_blocks,
                                            "Blocks of 2^20 floats to convert (default: all 4096)")
          ->type_name("N")};
  for (const auto& [flag, count] : {std::pair("--configs", &selection.budget.configs),
                                    std::pair("--cases", &selection.budget.cases)})
    generating.push_back(add_whole_number(command, flag, *count, std::size_t{1}, "")
                             ->description("How many for each family (default: the family's own)")
                             ->type_name("N"));
  CLI::Option* saved =
      command
          .add_option("--saved", selection.saved,
                      "Just these failures of the fuzzer's, or these *.launch files")
          ->type_name("FILE");
  for (CLI::Option* option : generating) saved->excludes(option);
  add_kernels(command, options);
}

}  // namespace

void add_crosscheck_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<CrosscheckOptions>();
  CLI::App* command = app.add_subcommand(
      "crosscheck", "Run the same cases on a real GPU, on the model and in Eigen");
  command->require_subcommand(0, 1);
  add_selection(*command, *options);
  command->add_option("--results", options->results, "Keeps what the GPU gave")->type_name("FILE");
  add_timeout(*command, *options);
  options->launch.add_to(*command);
  command->footer(
      "Example: wavecheck crosscheck --family pooling --cases 500\n"
      "Without a GPU the status is 77.");
  command->callback([options, command, &status] {
    if (command->get_subcommands().empty()) status = check_here(*options);
  });

  CLI::App* exporting =
      command->add_subcommand("export", "Write a folder that needs only CMake and hipcc or nvcc");
  exporting->add_option("DIR", options->folder, "A new or empty folder")->required()->type_name("");
  exporting
      ->add_option("--arch", options->cards,
                   "The card: a target, or nvidia; may be repeated (default: all)")
      ->allow_extra_args(false)
      ->type_name("A");
  add_selection(*exporting, *options);
  exporting->footer("Example: wavecheck crosscheck export to_card --arch gfx942");
  exporting->callback([options] { export_folder(*options); });

  CLI::App* comparing =
      command->add_subcommand("compare", "Judge the results that the folder's runner wrote");
  comparing->add_option("FILE", options->results, "The results")->required()->type_name("");
  add_kernels(*comparing, *options);
  comparing->add_flag("--any-kernels", options->any_kernels,
                      "Judge results of other kernel sources too, such as an older release's");
  add_timeout(*comparing, *options);
  comparing->footer("Example: wavecheck crosscheck compare results.json");
  comparing->callback([options, &status] { status = compare(*options, options->results); });

  // Given before a subcommand, these would be lost.
  for (CLI::Option* option : command->get_options())
    if (option != command->get_help_ptr())
      for (CLI::App* subcommand : {exporting, comparing}) subcommand->excludes(option);
}

}  // namespace wavecheck::cli
