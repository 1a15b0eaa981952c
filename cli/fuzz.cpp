// `fuzz`, and `replay`, which runs one of its failures again.
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <thread>

#include "cli/commands.hpp"
#include "cli/fuzz_campaign.hpp"
#include "cli/number_option.hpp"
#include "cli/space_options.hpp"
#include "fuzz/campaign/report.hpp"
#include "fuzz/subject/code_cache.hpp"
#include "fuzz/subject/family_subject.hpp"
#include "fuzz/subject/source_subject.hpp"
#include "harness/families/built_in.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::cli {
namespace {

using toolchain::Seconds;

constexpr unsigned kMostThreads = 1024;
constexpr std::size_t kMostCases = 100'000;

struct FuzzOptions {
  SpaceOptions space;
  fuzz::Plan plan{.failures = "wavecheck-failures",
                  .threads = std::max(std::thread::hardware_concurrency(), 1U)};
  std::string source, cache = fuzz::CodeCache::usual_folder();
  std::size_t cases = fuzz::FamilyOptions{}.cases;
  Seconds time{60}, timeout{30};
  std::vector<std::string> reports;
};

std::unique_ptr<fuzz::Subject> subject_of(const fuzz::Origin& origin, const FuzzOptions& options,
                                          const std::vector<fuzz::GivenProblem>& problems = {}) {
  const Target& target = target_named(origin.arch);
  if (!origin.family.empty())
    return fuzz::make_family_subject(
        harness::family_named(origin.family), target,
        {options.cache, options.plan.seed, options.cases, problems, options.timeout});
  return fuzz::make_source_subject(target, {origin.source, origin.compiler_arguments,
                                            std::filesystem::read_symlink("/proc/self/exe"),
                                            options.plan.seed, options.timeout});
}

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
  if (!file.problems.empty())
    fmt::print(
        stderr,
        "wavecheck: note: {}: a program makes its own problems, so test_params changes nothing\n",
        finding::printable(file.name));
  for (const fuzz::Axis& axis : file.space.axes)
    for (std::uint64_t i = 0; i < (axis.is_range() ? 1 : axis.size()); ++i)
      if (const std::string reason = fuzz::why_no_macro(axis.name(), axis[i]); !reason.empty())
        throw std::invalid_argument(
            finding::printable(fmt::format("{}: {}: {}", file.name, axis.name(), reason)));
  return file;
}

int run_fuzzer(FuzzOptions options, const std::vector<std::string>& compiler_arguments) {
  const auto start = std::chrono::steady_clock::now();
  const bool of_family = !options.space.family.empty();
  if (!of_family && options.source.empty())
    throw std::invalid_argument("give --family or --source");
  if (of_family && !compiler_arguments.empty())
    throw std::invalid_argument("arguments for the compiler go with --source");
  if (options.plan.threads > kMostThreads)
    throw std::invalid_argument(fmt::format("--jobs may be up to {}", kMostThreads));
  if (options.cases > kMostCases)
    throw std::invalid_argument(fmt::format("--cases may be up to {}", kMostCases));
  for (const std::string& report : options.reports) finding::report_format_of(report);
  options.plan.origin = {std::string(target_named(options.space.arch).name), options.space.family,
                         options.source, compiler_arguments};

  const fuzz::SpaceFile file =
      of_family ? family_space(options.space) : source_space(options.space);
  const auto subject = subject_of(options.plan.origin, options, file.problems);
  return supervise_campaign(file.space, *subject, options.plan,
                            options.time - (std::chrono::steady_clock::now() - start),
                            options.reports);
}

int replay(const std::string& path, const FuzzOptions& options) {
  fuzz::SavedCase saved = fuzz::load_case(path);
  fuzz::Verdict verdict;
  try {
    if (!options.source.empty() && !saved.origin.family.empty())
      throw std::invalid_argument("this case is of a family, and takes no --source");
    if (!options.source.empty()) saved.origin.source = options.source;
    verdict = subject_of(saved.origin, options)->run(saved.failure.trial, {});
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", path, error.what()));
  }
  if (verdict.outcome == fuzz::Verdict::Outcome::invalid)
    throw std::invalid_argument(
        fmt::format("{}: its config is not valid:\n{}", path, verdict.failure.report));
  const bool failed = verdict.outcome == fuzz::Verdict::Outcome::failed;
  if (failed) fmt::print(stderr, "{}", fuzz::text_of({verdict.failure, path, saved.shrunk}));
  fmt::print("{}\n", failed ? "FAILED" : "passed");
  return failed ? status_of_failure(verdict.failure.kind) : kClean;
}

void add_seconds(CLI::App& command, const std::string& name, Seconds& value,
                 const std::string& description) {
  const auto parse = [name, &value](const std::string& text) {
    value =
        Seconds(parse_number(name, text, 1e-3, 1e9, "a positive number of seconds, up to 10^9"));
  };
  command
      .add_option_function<std::string>(name, parse,
                                        fmt::format("{} (default: {})", description, value.count()))
      ->type_name("SECONDS");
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

void add_run_options(CLI::App& command, FuzzOptions& options) {
  add_seconds(command, "--timeout", options.timeout, "A run that takes longer hangs");
  command.add_option("--cache", options.cache, "Where the families' kernels are kept")
      ->type_name("DIR");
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
                   "A tile_engine JSON file, or a kernel's name (default: the family's own space)")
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
  add_seconds(*command, "--time", options->time, "Stop after this long");
  add_whole_number(*command, "--configs", plan.most_configs, std::uint64_t{1}, "")
      ->description("Stop after so many configs of the sequence")
      ->type_name("N");
  add_whole_number(*command, "--max-failures", plan.most_failures, std::size_t{1},
                   "Stop after so many different failures")
      ->type_name("N");
  add_whole_number(*command, "--cases", options->cases, std::size_t{1}, "Problems for each config")
      ->type_name("N")
      ->needs(family);
  add_whole_number(*command, "--seed", plan.seed, std::uint64_t{0}, "Chooses the sequence")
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
  command
      ->add_option("--report", options->reports,
                   "Also write the failures to a .json, .xml or .sarif file")
      ->type_name("FILE")
      ->allow_extra_args(false);
  add_run_options(*command, *options);
  command->footer(
      "Arguments after -- go to the compiler.\n\nExample: wavecheck fuzz space.json --source "
      "gemm_test.hip --arch gfx942 --time 300 -- -Iinclude");
  command->callback([options, &compiler_arguments, &status] {
    // The first is "--".
    status =
        run_fuzzer(*options, {compiler_arguments.begin() + (compiler_arguments.empty() ? 0 : 1),
                              compiler_arguments.end()});
  });
}

void add_replay_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<FuzzOptions>();
  const auto path = std::make_shared<std::string>();
  CLI::App* command = app.add_subcommand("replay", "Run a failure that the fuzzer saved");
  command->add_option("CASE", *path, "Its JSON file")->type_name("")->required();
  command->add_option("--source", options->source, "The program, if it or the case has moved")
      ->type_name("FILE.hip");
  add_run_options(*command, *options);
  command->footer("Example: wavecheck replay wavecheck-failures/gemm_test-gfx942-5c0e1b7a9d.json");
  command->callback([options, path, &status] { status = replay(*path, *options); });
}

}  // namespace wavecheck::cli
