#include "harness/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memory>

#include "cli/commands.hpp"
#include "cli/common/terminal.hpp"
#include "cli/number_option.hpp"
#include "cli/progress.hpp"
#include "harness/families/built_in.hpp"
#include "harness/saved_case.hpp"
#include "model/finding/report.hpp"
#include "model/finding/text.hpp"
#include "model/target/unsupported.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::cli {
namespace {

struct VerifyOptions {
  std::vector<std::string> families;
  std::vector<std::string> archs;
  harness::Plan plan;
  std::optional<std::string> kernels, config, problem;
};

std::vector<harness::Family> chosen_families(const VerifyOptions& options) {
  std::vector<harness::Family> families;
  families.reserve(options.families.size());
  for (const std::string& name : options.families) families.push_back(harness::family_named(name));
  if (families.empty())
    families.assign(harness::built_in_families().begin(), harness::built_in_families().end());
  if (options.kernels)
    for (harness::Family& family : families)
      family.headers = harness::device_headers_in(*options.kernels);
  return families;
}

std::vector<const Target*> chosen_targets(const VerifyOptions& options) {
  std::vector<const Target*> targets;
  for (const std::string& name : options.archs)
    if (name != "all") targets.push_back(&target_named(name));
  const bool wants_all = targets.size() != options.archs.size();
  if (!wants_all && !targets.empty()) return targets;
  const std::int64_t lanes = options.plan.wave_size;
  for (const Target& target : wants_all ? all_targets() : representative_targets())
    if (std::ranges::count(targets, &target) == 0 &&
        (lanes == 0 || lanes == target.wave_size || target.has_both_wave_sizes))
      targets.push_back(&target);
  return targets;
}

template <class... Cells>
std::string row_of(const Cells&... cells) {
  return fmt::format("{:<12} {:<8} {:>7} {:>7} {:>8}  {}\n", cells...);
}

int status_of(const harness::Failure& failure) {
  return failure.kind == harness::Failure::Kind::finding ? kFindings : kPropertyFailed;
}

// With the command that asks about a mismatch.
std::string text_of(const harness::Family& family, const harness::Counterexample& found) {
  if (found.failure.kind != harness::Failure::Kind::mismatch) return found.failure.report;
  const harness::Machine& machine = *found.shrunk.machine;
  const std::string text = family.text(found.shrunk.config, machine);
  return found.failure.report +
         point_at_mismatch(
             family, found.shrunk, harness::compile(family.headers, {&text, 1}, machine),
             fmt::format("{}/{}-{}", harness::kLaunchFolder, family.name, machine.name));
}

void report(const VerifyOptions& options, const harness::Family& family,
            const harness::Verification& result) {
  const harness::Counterexample& found = *result.counterexample;
  fmt::print(
      stderr,
      "\n{} fails on {} at case {}, shrunk in {} steps:\n{}replay: wavecheck verify {}{}\n\n",
      family.name, found.shrunk.machine->name, result.cases, found.shrinks, text_of(family, found),
      harness::replay_arguments(family, found.shrunk),
      options.kernels ? " --kernels " + toolchain::shell_word(*options.kernels) : "");
}

// One that the user has named must not pass for the others' sake.
void require_each_to_run(const VerifyOptions& options, const std::vector<harness::Family>& families,
                         const std::vector<const Target*>& targets) {
  std::set<std::string_view> paired;
  for (const harness::Family& family : families)
    for (const Target* target : targets)
      if ((!paired.contains(family.name) || !paired.contains(target->name)) &&
          has_family(*target, family))
        paired.insert({family.name, target->name});
  for (const std::string& name : options.families)
    if (!paired.contains(name)) throw Unsupported("none of these targets has the family " + name);
  for (const std::string& name : options.archs)
    if (name != "all" && !paired.contains(target_named(name).name))
      throw Unsupported(name + " has none of these families");
}

// Shows the warnings too.
void add(finding::Report& total, const Target& target, const harness::Verification& result) {
  total.launches += result.launches;
  total.kernels += result.kernels.size();
  if (std::ranges::count(total.targets, target.name) == 0) total.targets.emplace_back(target.name);
  for (const finding::Finding& found : result.suppressed) ++total.suppressed[found.suppressed_by];
  for (const finding::Finding& warning : result.warnings) {
    fmt::print(stderr, "{}", to_text(warning, colour_for_errors()));
    total.findings.push_back(warning);
  }
  if (!result.counterexample) return;
  total.failures.emplace_back();
  total.status = std::max(total.status, status_of(result.counterexample->failure));
}

int conclude(const finding::Report& total) {
  std::fflush(stdout);
  fmt::print(stderr, "wavecheck: {}\n", summary_of(total));
  return total.status;
}

int verify_all(const VerifyOptions& options) {
  const auto families = chosen_families(options);
  const auto targets = chosen_targets(options);
  // This refuses a size of wave that a target lacks, before anything runs.
  for (const Target* target : targets) harness::machine_for(*target, options.plan.wave_size);
  require_each_to_run(options, families, targets);

  finding::Report total;
  std::string table;
  for (std::size_t done = 0; const harness::Family& family : families) {
    for (const Target* target : targets) {
      const std::string where = fmt::format(
          "[{}/{}] {} on {}", ++done, families.size() * targets.size(), family.name, target->name);
      if (!has_family(*target, family)) continue;
      harness::Plan plan = options.plan;
      plan.on_progress = [&](std::size_t passed, std::size_t all) {
        show_progress(fmt::format("{}: {} of {}", where, passed, finding::counted(all, "case")),
                      passed == all);
      };
      show_progress(where + ": compiling");
      const auto start = std::chrono::steady_clock::now();
      const harness::Verification result = harness::verify(family, *target, plan);
      const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
      show_progress("");
      add(total, *target, result);
      table += row_of(family.name, target->name, result.configs, result.cases,
                      fmt::format("{:.1f}", seconds.count()),
                      result.counterexample ? "FAILED" : "passed");
      if (result.counterexample) report(options, family, result);
    }
  }
  fmt::print("{}{}", row_of("family", "target", "configs", "cases", "seconds", "result"), table);
  return conclude(total);
}

int replay_one(const VerifyOptions& options) {
  if (options.families.size() != 1 || options.archs.size() != 1 || options.archs[0] == "all")
    throw std::invalid_argument("--config needs one FAMILY and one --arch");
  const harness::Case tested{
      &harness::machine_for(*chosen_targets(options).front(), options.plan.wave_size),
      harness::parse_settings(*options.config), harness::parse_settings(*options.problem),
      options.plan.seed};
  const harness::Family family = chosen_families(options).front();
  const harness::Verification result = verify_case(family, tested);
  finding::Report total;
  add(total, *tested.machine->target, result);
  if (result.counterexample) fmt::print(stderr, "{}", text_of(family, *result.counterexample));
  fmt::print("{}\n", result.counterexample ? "FAILED" : "passed");
  return conclude(total);
}

}  // namespace

void add_verify_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<VerifyOptions>();
  CLI::App* command = app.add_subcommand(
      "verify", "Check the built-in kernel families against their references, with all checks on");
  command->add_option("FAMILY", options->families, "The families to check (default: all)")
      ->type_name("");
  command
      ->add_option("--arch", options->archs,
                   "A target, or all; may be repeated (default: one of each generation)")
      ->allow_extra_args(false)
      ->type_name("A");
  command
      ->add_option("--wave-size", options->plan.wave_size,
                   "RDNA has both (default: the target's usual one)")
      ->check(CLI::IsMember({32, 64}).description(""))
      ->type_name("32|64");
  add_whole_number(*command, "--seed", options->plan.seed, std::uint64_t{0},
                   "Chooses the configs and the cases")
      ->type_name("S");
  command->add_option("--kernels", options->kernels, "An edited copy of device/ to use instead")
      ->type_name("DIR");
  CLI::Option* config =
      command->add_option("--config", options->config, "With --problem: check just this case")
          ->type_name("'NAME=VALUE ...'");
  command->add_option("--problem", options->problem, "See --config")
      ->type_name("'NAME=VALUE ...'")
      ->needs(config);
  config->needs("--problem");
  for (const auto& [flag, count] : {std::pair("--configs", &options->plan.budget.configs),
                                    std::pair("--cases", &options->plan.budget.cases)})
    add_whole_number(*command, flag, *count, std::size_t{1}, "")
        ->description("How many for each family and target (default: the family's own)")
        ->type_name("N")
        ->excludes(config);
  command->footer("Example: wavecheck verify pooling --arch gfx942 --seed 7 --cases 2000");
  command->callback([options, &status] {
    status = options->config ? replay_one(*options) : verify_all(*options);
  });
}

}  // namespace wavecheck::cli
