#include "cli/run/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <stdexcept>

#include "cli/common/outputs.hpp"
#include "cli/launch/save_options.hpp"
#include "cli/run/display.hpp"
#include "cli/run/supervisor.hpp"
#include "cli/run/verdict.hpp"
#include "model/target/target.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::cli {
namespace {

namespace fs = std::filesystem;

// The program, and any file that its arguments may name.
std::vector<fs::path> inputs_of(const std::vector<std::string>& command) {
  std::vector<fs::path> inputs(command.begin(), command.end());
  for (const std::string& word : command)
    if (const std::size_t equals = word.find('='); equals != std::string::npos)
      inputs.emplace_back(word.substr(equals + 1));
  return inputs;
}

// Any name will do for this file, so a slip such as `--coverage ./program` could cost a file.
std::vector<fs::path> coverage_outputs(const fs::path& path) {
  if (path.empty()) return {};
  std::string start(3, ' ');
  if (fs::is_regular_file(path) && fs::file_size(path) != 0 &&
      !(std::ifstream(path).read(start.data(), 3) && (start == "TN:" || start == "SF:")))
    throw std::invalid_argument(
        fmt::format("--coverage would overwrite {}, which is no lcov tracefile", path.string()));
  return {path};
}

bool is_modelled(std::string_view name) {
  return std::ranges::count(all_targets(), name, &Target::name) != 0;
}

// The targets that are still to be run.
class Plan {
 public:
  explicit Plan(const std::vector<std::string>& archs)
      : wants_all_(std::ranges::count(archs, kAllTargets) != 0) {
    for (const std::string& arch : archs)
      if (arch != kAllTargets) add(std::string(target_named(arch).name), false);
    // The program chooses, and so tells what else it has code for.
    if (steps_.empty()) steps_.emplace_back("", wants_all_);
  }

  // False if none is left.
  bool take_next(spool::Settings& settings) {
    if (steps_.empty()) return false;
    std::tie(settings.arch, settings.arch_is_optional) = steps_.front();
    steps_.pop_front();
    return true;
  }

  void learn_from(const spool::Results& so_far) {
    if (!wants_all_) return;
    for (const std::string& name : so_far.targets_not_run())
      if (is_modelled(name)) add(name, true);
  }

  [[nodiscard]] bool wants_all() const { return wants_all_; }
  [[nodiscard]] spool::Names targets_left() const {
    spool::Names names;
    for (const auto& [name, is_optional] : steps_) names.insert(name);
    return names;
  }

 private:
  void add(const std::string& name, bool is_optional) {
    if (planned_.insert(name).second) steps_.emplace_back(name, is_optional);
  }

  bool wants_all_;
  std::deque<std::pair<std::string, bool>> steps_;
  spool::Names planned_;
};

// The report of a run on several targets says which of them have a fault, unless all do.
void name_targets(std::vector<finding::Finding>& findings, const std::vector<Outcome>& passes) {
  std::map<std::string, std::vector<const Outcome*>> met_in;
  for (const Outcome& pass : passes)
    for (const finding::Finding& found : pass.results.findings)
      met_in[identity_of(found)].push_back(&pass);
  for (finding::Finding& found : findings) {
    const std::vector<const Outcome*>& where = met_in[identity_of(found)];
    if (where.size() == passes.size()) continue;
    std::string names;
    for (const Outcome* pass : where)
      for (const std::string& name : pass->results.targets_run())
        names += (names.empty() ? "" : ", ") + name;
    if (!names.empty()) found.message += fmt::format(" (only on {})", names);
  }
}

}  // namespace

int run_program(RunOptions options) {
  // All is tried before the program starts, so that a long run is not lost to a slip.
  options.checking.begin(inputs_of(options.command), coverage_outputs(options.coverage_file));
  if (options.command.empty()) {
    throw std::invalid_argument(
        "no program to run; usage: wavecheck run [OPTIONS] -- PROGRAM ARGS...");
  }
  Plan plan(options.archs);
  options.settings.checks = options.checking.checks();
  options.settings.coverage = !options.coverage_file.empty();
  options.settings.filter = options.checking.filter().to_text();
  if (options.save_folder) options.quota.begin(*options.save_folder);
  options.settings.save = options.quota.to_text();

  Display display;
  std::vector<Outcome> passes;
  Outcome whole;
  while (whole.interruption == 0 && plan.take_next(options.settings)) {
    const Outcome& pass = passes.emplace_back(supervise(options, display));
    add(whole, pass);
    plan.learn_from(whole.results);
    display.end_pass(pass, options);
    if (passes.size() > 1 || !plan.targets_left().empty())
      say(summary_of(report_on_pass(pass, options)));
  }
  whole.results.built_for[""].merge(plan.targets_left());
  if (plan.wants_all() && whole.results.launches != 0 && whole.results.built_for.size() == 1)
    whole.results.notes.insert("--arch all found no prebuilt code: name each target instead");
  whole.results.findings = finding::merge_duplicates(whole.results.findings);
  name_targets(whole.results.findings, passes);

  const finding::Report report = report_on_run(whole, options);
  display.end_run(whole, report, options);
  if (options.settings.coverage) {
    write_output(options.coverage_file, finding::to_lcov(whole.results.coverage));
    if (report.launches != 0) say("note: " + finding::summary_of(whole.results.coverage));
  }
  if (options.save_folder) say(saved_launches_text(options.quota));
  options.checking.write_reports(report);
  say(summary_of(report));
  return report.status;
}

}  // namespace wavecheck::cli
