// `fuzz`: from its options to a campaign.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <thread>

#include "cli/commands.hpp"
#include "cli/fuzz/space_options.hpp"
#include "cli/fuzz/subject_options.hpp"
#include "cli/fuzz/supervise.hpp"
#include "cli/number_option.hpp"
#include "cli/run/run.hpp"
#include "fuzz/compile/macros.hpp"
#include "harness/families/built_in.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::cli {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kMostThreads = 1024;
constexpr std::size_t kPythonCases = 50;
constexpr std::size_t kMostCases = 100'000;

struct FuzzOptions {
  SpaceOptions space;
  SubjectOptions subject;
  fuzz::Plan plan{.failures = "wavecheck-failures",
                  .threads = std::max(std::thread::hardware_concurrency(), 1U)};
  std::string source;
  toolchain::Seconds time{60};
};

fuzz::SpaceFile family_space(const SpaceOptions& options) {
  const harness::Family& family = harness::family_named(options.family);
  std::vector<std::string> ignored;
  fuzz::SpaceFile file = space_of(options, family, ignored);
  std::erase_if(file.space.axes, [&](const fuzz::Axis& axis) {
    return std::ranges::count(ignored, axis.name()) != 0;
  });
  // tile_engine's files name no type, so then all are tried.
  for (const auto& [name, values] : family.space)
    if (name == "dtype" && file.space.find(name) == nullptr) file.space.put({name, values});
  fuzz::check_words(file, family, harness::machine_for(target_named(options.arch)));
  return file;
}

fuzz::SpaceFile source_space(const SpaceOptions& options) {
  if (!options.source) throw std::invalid_argument("--source needs a CONFIG file");
  fuzz::SpaceFile file = fuzz::read_space_file(*options.source);
  if (!file.test_params.empty())
    fmt::print(stderr,
               "wavecheck: note: {}: test_params is for the pooling family; a program takes "
               "\"problems\"\n",
               finding::printable(file.name));
  for (const fuzz::Axis& axis : file.space.axes)
    for (std::uint64_t i = 0; i < (axis.is_range() ? 1 : axis.size()); ++i)
      if (const std::string reason = fuzz::why_no_macro(axis.name(), axis[i]); !reason.empty())
        throw std::invalid_argument(
            finding::printable(fmt::format("{}: {}: {}", file.name, axis.name(), reason)));
  return file;
}

// The space, the source, what the compiler is given, and each saved case, wherever it lies.
std::vector<fs::path> inputs_of(const FuzzOptions& options,
                                const std::vector<std::string>& compiler_arguments) {
  std::vector<fs::path> inputs{options.space.source.value_or(""), options.source};
  inputs.insert(inputs.end(), compiler_arguments.begin(), compiler_arguments.end());
  for (const std::string& report : options.subject.checks.reports)
    if (fuzz::is_a_case(report)) inputs.emplace_back(report);
  return inputs;
}

// With paths as they were given, so that a case replays in another checkout.
std::vector<std::string> arguments_to_save(const CheckOptions& checks) {
  CheckOptions without_paths = checks;
  without_paths.suppression_files.clear();
  without_paths.libraries.clear();
  std::vector<std::string> arguments = without_paths.to_arguments();
  std::erase(arguments, "--check=default");
  for (const std::string& path : checks.suppression_files)
    arguments.push_back("--suppress=" + path);
  for (const std::string& path : checks.libraries) arguments.push_back("--library=" + path);
  return arguments;
}

int run_fuzzer(FuzzOptions options, std::vector<std::string> compiler_arguments) {
  const CheckOptions& checks = options.subject.checks;
  checks.begin(inputs_of(options, compiler_arguments));
  const bool of_family = !options.space.family.empty();
  if (!of_family && options.source.empty())
    throw std::invalid_argument("give --family or --source");
  if (const std::string& rocm = options.subject.rocm_path; !rocm.empty())
    compiler_arguments.insert(compiler_arguments.begin(), "--rocm-path=" + rocm);
  if (of_family && !compiler_arguments.empty())
    throw std::invalid_argument("--rocm-path and arguments for the compiler go with --source");
  if (options.plan.threads > kMostThreads)
    throw std::invalid_argument(fmt::format("--jobs may be up to {}", kMostThreads));
  if (options.subject.cases > kMostCases)
    throw std::invalid_argument(fmt::format("--cases may be up to {}", kMostCases));
  fuzz::require_room_for_cases(options.plan.failures);
  const Target& target = target_named(options.space.arch);
  options.plan.seed = options.subject.seed;
  options.plan.origin = {std::string(target.name), options.space.family,      options.source,
                         compiler_arguments,       arguments_to_save(checks), fs::current_path()};

  fuzz::SpaceFile file = of_family ? family_space(options.space) : source_space(options.space);
  std::vector<std::string> names = file.space.names();
  for (const std::string& name : file.problems.names()) names.push_back(name);
  file.constraints.bind(target, names);
  const auto subject = subject_of(options.plan.origin, options.subject, file);
  note_unused_parameters(options.plan.origin, file.space, *subject);
  return supervise_campaign(file.space, *subject, options.plan, options.time, checks);
}

bool names_python_test(std::string_view name) {
  return name.substr(0, name.find("::")).ends_with(".py");
}

// The pytest plugin does the work, under `run`.
int fuzz_python_test(const CLI::App& command, const FuzzOptions& options,
                     const std::vector<std::string>& pytest_arguments) {
  for (const char* name :
       {"--family", "--source", "--time", "--configs", "--max-failures", "--shard", "--jobs",
        "--failures", "--rocm-path", "--timeout", "--build-timeout", "--cache", "--cache-size"})
    if (const CLI::Option* option = command.get_option_no_throw(name); option != nullptr && *option)
      throw std::invalid_argument(fmt::format("{} does not apply to a Python test", name));
  const std::size_t cases = command.count("--cases") != 0 ? options.subject.cases : kPythonCases;
  const char* python = std::getenv("WAVECHECK_PYTHON");
  std::vector<std::string> words{python != nullptr && *python != '\0' ? python : "python3",
                                 "-m",
                                 "pytest",
                                 options.space.source.value_or(""),
                                 fmt::format("--wavecheck-fuzz={}", cases),
                                 fmt::format("--wavecheck-seed={}", options.subject.seed)};
  words.insert(words.end(), pytest_arguments.begin(), pytest_arguments.end());
  return run_program(
      {.command = words, .archs = {options.space.arch}, .checking = options.subject.checks});
}

// Shards may be numbered from 0 or from 1.
void parse_shard(const std::string& text, fuzz::Plan& plan) {
  const std::string expected = "part of I/N, with I at most N";
  const std::size_t slash = std::min(text.find('/'), text.size());
  plan.shards = parse_number<std::uint64_t>(
      "--shard", text.substr(std::min(slash + 1, text.size())), 1, 1 << 20, expected);
  plan.shard =
      parse_number<std::uint64_t>("--shard", text.substr(0, slash), 0, plan.shards, expected) %
      plan.shards;
}

}  // namespace

void add_fuzz_command(CLI::App& app, const std::vector<std::string>& compiler_arguments,
                      int& status) {
  const auto options = std::make_shared<FuzzOptions>();
  fuzz::Plan& plan = options->plan;
  CLI::App* command =
      app.add_subcommand("fuzz", "Compile and run configs of a space, and shrink those that fail");
  command
      ->add_option("CONFIG", options->space.source,
                   "A tile_engine JSON file, a kernel's name, or a Python test as pytest names it "
                   "(default: the family's own space)")
      ->type_name("");
  CLI::Option* family =
      command->add_option("--family", options->space.family, "A built-in family")->type_name("F");
  command
      ->add_option("--source", options->source,
                   "A program that checks itself; each parameter is a macro")
      ->type_name("FILE.hip")
      ->excludes(family);
  command->add_option("--arch", options->space.arch, "The target")->type_name("A")->required();
  command
      ->add_option("--dtype", options->space.dtypes,
                   "The type of the input; may be repeated (default: all)")
      ->type_name("T")
      ->allow_extra_args(false)
      ->needs(family);
  command
      ->add_option("--out-dtype", options->space.out_dtypes,
                   "The type of the output; may be repeated")
      ->type_name("T")
      ->allow_extra_args(false)
      ->needs(family);
  add_seconds(*command, "--time", options->time, "Begin no config after this long");
  add_whole_number(*command, "--configs", plan.most_configs, std::uint64_t{1}, "")
      ->description("Stop after so many configs of the sequence")
      ->type_name("N");
  add_whole_number(*command, "--max-failures", plan.most_failures, std::size_t{1},
                   "Stop after so many different failures")
      ->type_name("N");
  add_whole_number(*command, "--cases", options->subject.cases, std::size_t{1},
                   "Problems that are drawn for each config")
      ->type_name("N");
  add_whole_number(*command, "--seed", options->subject.seed, std::uint64_t{0},
                   "Chooses the sequence")
      ->type_name("S");
  command
      ->add_option_function<std::string>(
          "--shard", [options](const std::string& text) { parse_shard(text, options->plan); },
          "Take only every Nth config")
      ->type_name("I/N");
  add_whole_number(*command, "--jobs", plan.threads, 1U, "Configs at once")->type_name("N");
  command
      ->add_option_function<std::string>(
          "--failures", [options](const std::string& folder) { options->plan.failures = folder; },
          "Where failures are saved, and run first from (default: wavecheck-failures)")
      ->type_name("DIR");
  options->subject.add_to(*command);
  command->footer(
      "Arguments after -- go to the compiler, or to pytest.\n\nExample: wavecheck fuzz space.json "
      "--source "
      "gemm_test.hip --arch gfx942 --time 300 -- -Iinclude");
  command->callback([options, command, &compiler_arguments, &status] {
    // The first is "--".
    const std::vector rest(compiler_arguments.begin() + (compiler_arguments.empty() ? 0 : 1),
                           compiler_arguments.end());
    status = names_python_test(options->space.source.value_or(""))
                 ? fuzz_python_test(*command, *options, rest)
                 : run_fuzzer(*options, rest);
  });
}

}  // namespace wavecheck::cli
