#include "cli/fuzz/subject_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/exit_status.hpp"
#include "cli/number_option.hpp"
#include "fuzz/subject/family_subject.hpp"
#include "fuzz/subject/source_subject.hpp"
#include "harness/families/built_in.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::cli {
namespace {

namespace fs = std::filesystem;

// A CI job may have no home to write to. That costs time, and must not stop it.
fuzz::CacheOptions cache_of(const SubjectOptions& options) {
  const std::uint64_t bytes = std::min(options.cache_megabytes, UINT64_MAX >> 20) << 20;
  if (options.cache) return {*options.cache, bytes};
  try {
    toolchain::make_folder(fuzz::usual_cache_folder());
    return {fuzz::usual_cache_folder(), bytes};
  } catch (const std::invalid_argument& error) {
    fmt::print(stderr, "wavecheck: note: no build is kept without --cache: {}\n", error.what());
    static const toolchain::TemporaryDirectory for_this_run;
    return {for_this_run.path(), bytes};
  }
}

}  // namespace

void add_seconds(CLI::App& command, const std::string& name, toolchain::Seconds& value,
                 const std::string& description) {
  const auto parse = [name, &value](const std::string& text) {
    value = toolchain::Seconds(
        parse_number(name, text, 1e-3, 1e9, "a positive number of seconds, up to 10^9"));
  };
  command
      .add_option_function<std::string>(name, parse,
                                        fmt::format("{} (default: {})", description, value.count()))
      ->type_name("SECONDS");
}

void SubjectOptions::add_to(CLI::App& command) {
  checks.add_to(command);
  add_seconds(command, "--timeout", timeout, "A run that takes longer hangs");
  add_seconds(command, "--build-timeout", build_timeout,
              "A program's build that takes longer fails");
  command.add_option("--rocm-path", rocm_path, "Build the program against these HIP headers")
      ->type_name("DIR");
  command
      .add_option("--cache", cache, "Where builds are kept (default: ~/.cache/wavecheck/kernels)")
      ->type_name("DIR");
  add_whole_number(command, "--cache-size", cache_megabytes, std::uint64_t{0},
                   "Beyond this, the builds that were used longest ago go")
      ->type_name("MIB");
}

std::unique_ptr<fuzz::Subject> subject_of(const fuzz::Origin& origin, const SubjectOptions& options,
                                          const fuzz::SpaceFile& file) {
  const Target& target = target_named(origin.arch);
  const CheckOptions& checks = options.checks;
  if (!origin.family.empty())
    return fuzz::make_family_subject(harness::family_named(origin.family), target,
                                     {.cache = cache_of(options),
                                      .seed = options.seed,
                                      .cases = options.cases,
                                      .given_problems = file.test_params,
                                      .timeout = options.timeout,
                                      .constraints = file.constraints,
                                      .checks = {checks.checks(), checks.filter()},
                                      .failing_warnings = checks.failing_warnings()});
  return fuzz::make_source_subject(
      {.recipe = {fs::absolute(origin.source), origin.arch, origin.compiler_arguments,
                  options.build_timeout},
       .cache = cache_of(options),
       .many_configs = file.space.count() != 1U,
       .run = {fs::read_symlink("/proc/self/exe"), checks.to_arguments(), checks.failing_warnings(),
               options.timeout},
       .problems = file.problems,
       .constraints = file.constraints,
       .cases = options.cases,
       .seed = options.seed});
}

void note_unused_parameters(const fuzz::Origin& origin, const fuzz::Space& space,
                            fuzz::Subject& subject) {
  const std::vector<std::string> unused = subject.unused_parameters(space, {});
  std::vector<std::string> varied;
  for (const fuzz::Axis& axis : space.axes)
    if (axis.size() > 1) varied.push_back(axis.name());
  const auto is_unused = [&](const std::string& name) { return std::ranges::count(unused, name); };
  if (!varied.empty() && std::ranges::all_of(varied, is_unused))
    throw std::invalid_argument(finding::printable(
        fmt::format("{} never names the parameter {}, so every config would be the same program",
                    origin.name(), fmt::join(varied, " or "))));
  for (const std::string& name : unused)
    fmt::print(stderr,
               "wavecheck: note: {} never names the parameter {}, so its value changes nothing\n",
               finding::printable(origin.name()), finding::printable(name));
}

int status_of_failure(const std::string& kind) {
  if (kind == fuzz::kUnsupportedKind) return kUnsupported;
  const bool is_finding = std::ranges::any_of(
      finding::all_kinds(), [&](finding::Kind each) { return name_of(each) == kind; });
  return is_finding ? kFindings : kPropertyFailed;
}

}  // namespace wavecheck::cli
