// `replay`, which runs one of the fuzzer's failures again. cli/launch has its work on a launch.
#include "cli/launch/replay.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/common/terminal.hpp"
#include "cli/fuzz/subject_options.hpp"
#include "fuzz/campaign/report.hpp"
#include "model/finding/text.hpp"
#include "model/saved/launch_file.hpp"

namespace wavecheck::cli {
namespace {

namespace fs = std::filesystem;
using Outcome = fuzz::Verdict::Outcome;

struct ReplayOptions {
  std::string path, source;
  SubjectOptions subject;
  LaunchReplayOptions launch;
};

class WorkingIn {
 public:
  explicit WorkingIn(const fs::path& folder) { fs::current_path(folder); }
  ~WorkingIn() {
    std::error_code gone;
    fs::current_path(before_, gone);
  }

 private:
  fs::path before_ = fs::current_path();
};

// The one that the case names. If the source has moved, that folder may have moved along. A case of
// version 1 names none, so there follow the places where a fuzzer is usually started.
std::vector<fs::path> folders_to_work_in(const fuzz::Origin& saved, const fs::path& source,
                                         const fs::path& case_file) {
  if (source == saved.source && fs::is_directory(saved.directory)) return {saved.directory};
  std::vector<fs::path> folders;
  const auto add = [&](const fs::path& folder) {
    if (fs::is_directory(folder) && std::ranges::count(folders, fs::canonical(folder)) == 0)
      folders.push_back(fs::canonical(folder));
  };
  if (!saved.directory.empty() && saved.family.empty())
    add(source.parent_path() / saved.directory.lexically_relative(saved.source.parent_path()));
  add(".");
  add(fs::absolute(case_file).parent_path() / "..");
  add(source.parent_path());
  add(saved.directory);
  return folders;
}

// A warning under --fail-on, or a kind that is checked on request, would pass without the options
// that found it. Those that are given now come on top.
CheckOptions with_saved_options(CheckOptions given, const fuzz::Origin& saved,
                                const fs::path& folder) {
  CheckOptions old;
  CLI::App parser;
  old.add_to(parser);
  try {
    parser.parse(std::vector(saved.check_arguments.rbegin(), saved.check_arguments.rend()));
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(fmt::format("check_arguments: {}", error.what()));
  }
  if (given.check.empty()) given.check = old.check;
  given.no_default_suppressions |= old.no_default_suppressions;
  given.fail_on.insert(given.fail_on.end(), old.fail_on.begin(), old.fail_on.end());
  if (given.kernels.empty()) given.kernels = old.kernels;
  for (auto paths : {&CheckOptions::suppression_files, &CheckOptions::libraries}) {
    for (std::string& path : given.*paths) path = fs::absolute(path);
    for (const std::string& path : old.*paths) (given.*paths).push_back(folder / path);
  }
  return given;
}

fuzz::Verdict run_in(const fs::path& folder, const fuzz::SavedCase& saved, SubjectOptions options) {
  if (options.cache) options.cache = fs::absolute(*options.cache);
  const WorkingIn working(folder);
  const auto subject = subject_of(saved.origin, options);
  fuzz::Space space;
  for (const auto& [name, value] : saved.failure.trial.config.entries())
    space.axes.emplace_back(name, std::vector{value});
  note_unused_parameters(saved.origin, space, *subject);
  return subject->run(saved.failure.trial, {});
}

int conclude(const std::string& path, const fuzz::SavedCase& saved, const fuzz::Verdict& verdict,
             const CheckOptions& checks) {
  fuzz::Tally tally{.passed = verdict.outcome == Outcome::passed ? 1U : 0U,
                    .not_supported = verdict.outcome == Outcome::not_supported ? 1U : 0U,
                    .checked = checks.report_of({})};
  fuzz::add(tally.checked, verdict.checked);
  int status = verdict.outcome == Outcome::not_supported ? kNothingChecked : kClean;
  for (const fuzz::Failure& failure : verdict.failures) {
    tally.failures.push_back({failure, path, saved.shrunk});
    status = std::max(status, status_of_failure(failure.kind));
  }
  if (verdict.failures.empty()) {
    for (const finding::Finding& warning : verdict.checked.findings)
      fmt::print(stderr, "{}", to_text(warning, colour_for_errors()));
    fmt::print(stderr, "{}", fuzz::printable_lines(verdict.reason));
  } else {
    // Each has the report of the whole run.
    const auto own = std::ranges::find(verdict.failures, saved.failure.kind, &fuzz::Failure::kind);
    const fuzz::Failure& shown = own != verdict.failures.end() ? *own : verdict.failures.front();
    fmt::print(stderr, "{}", fuzz::text_of({shown, path, saved.shrunk}));
  }
  finding::Report report = fuzz::report_of(saved.origin, tally);
  report.status = status;
  checks.write_reports(report);
  fmt::print("{}\n", status == kClean            ? "passed"
                     : status == kNothingChecked ? "not supported"
                                                 : "FAILED");
  std::fflush(stdout);
  fmt::print(stderr, "wavecheck: {}\n", summary_of(report));
  return status;
}

int replay(ReplayOptions options) {
  const std::string& path = options.path;
  const CheckOptions given = options.subject.checks;
  given.begin({path, options.source});
  fuzz::SavedCase saved = fuzz::load_case(path);
  const fuzz::Origin as_saved = saved.origin;
  fuzz::Verdict verdict;
  try {
    if (!saved.origin.family.empty() &&
        !(options.source.empty() && options.subject.rocm_path.empty()))
      throw std::invalid_argument("this case is of a family, and takes no --source or --rocm-path");
    if (!options.source.empty())
      saved.origin.source = fs::weakly_canonical(fs::absolute(options.source));
    if (const std::string& rocm = options.subject.rocm_path; !rocm.empty())
      saved.origin.compiler_arguments.push_back("--rocm-path=" + fs::absolute(rocm).string());
    // Where -Iinclude finds nothing, the program does not compile.
    for (const fs::path& folder : folders_to_work_in(as_saved, saved.origin.source, path)) {
      options.subject.checks = with_saved_options(given, as_saved, folder);
      verdict = run_in(folder, saved, options.subject);
      const fuzz::Failure* error = verdict.find(fuzz::kCompileError);
      if (error == nullptr || error->report.find("file not found") == std::string::npos) break;
    }
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", path, error.what()));
  }
  if (verdict.outcome == Outcome::invalid)
    throw std::invalid_argument(
        fmt::format("{}: its config is not valid:\n{}", path, verdict.reason));
  return conclude(path, saved, verdict, options.subject.checks);
}

int replay_saved_launch(ReplayOptions options, bool has_timeout) {
  options.launch.checks = options.subject.checks;
  options.launch.checks.begin({options.path});
  if (has_timeout) options.launch.timeout = options.subject.timeout;
  return replay_launch(saved::load_launch(options.path), options.path, options.launch);
}

}  // namespace

void add_replay_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<ReplayOptions>();
  CLI::App* command =
      app.add_subcommand("replay", "Run a saved launch, or a failure that the fuzzer saved");
  command->add_option("FILE", options->path, "A *.launch, or the failure's JSON file")
      ->type_name("")
      ->required();
  command->add_option("--source", options->source, "The program, if it or the case has moved")
      ->type_name("FILE.hip");
  options->subject.add_to(*command);
  options->launch.add_to(*command);
  command->footer("Example: wavecheck replay wavecheck-failures/gemm_test-gfx942-5c0e1b7a9d.json");
  command->callback([options, command, &status] {
    const bool is_launch = names_launch(options->path);
    for (const char* name :
         is_launch ? std::vector{"--source", "--rocm-path"} : std::vector{"--ulps", "--as"})
      if (command->count(name) != 0)
        throw std::invalid_argument(
            fmt::format("{} is not for a {}", name, is_launch ? "launch" : "case"));
    status = is_launch ? replay_saved_launch(*options, command->count("--timeout") != 0)
                       : replay(*options);
  });
}

}  // namespace wavecheck::cli
