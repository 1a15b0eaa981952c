#include "properties/harness/verify.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memory>

#include "cli/commands.hpp"
#include "cli/number_option.hpp"
#include "model/target/unsupported.hpp"
#include "properties/harness/families/built_in.hpp"

namespace wavecheck::cli {
namespace {

struct VerifyOptions {
  std::vector<std::string> families;
  std::vector<std::string> archs;
  harness::Plan plan;
};

std::vector<const harness::Family*> chosen_families(const std::vector<std::string>& names) {
  std::vector<const harness::Family*> families;
  families.reserve(names.size());
  for (const std::string& name : names) families.push_back(&harness::family_named(name));
  if (names.empty())
    for (const harness::Family& family : harness::built_in_families()) families.push_back(&family);
  return families;
}

std::vector<const Target*> chosen_targets(const std::vector<std::string>& names) {
  std::vector<const Target*> targets;
  for (const std::string& name : names) {
    targets.push_back(&target_named(name));
    if (!targets.back()->executable)
      throw Unsupported(fmt::format("the model does not run machine code for {}", name));
  }
  if (names.empty())
    for (const Target& target : all_targets())
      if (target.executable) targets.push_back(&target);
  return targets;
}

// One line that rewrites itself, on a terminal only.
void show_progress(std::string_view text) {
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "\033[K{}\r", text);
}

template <class... Cells>
void print_row(const Cells&... cells) {
  fmt::print("{:<12} {:<8} {:>7} {:>7} {:>8}  {}\n", cells...);
  std::fflush(stdout);
}

harness::Verification verify_one(const harness::Family& family, const Target& target,
                                 harness::Plan plan) {
  plan.on_progress = [&, cases = plan.cases](std::size_t passed) {
    show_progress(fmt::format("{} on {}: {} of {} cases", family.name, target.name, passed, cases));
  };
  show_progress(fmt::format("{} on {}: compiling", family.name, target.name));
  const auto start = std::chrono::steady_clock::now();
  harness::Verification result = harness::verify(family, target, plan);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  show_progress("");
  const char* verdict = result.counterexample ? "FAILED" : "passed";
  print_row(family.name, target.name, result.configs, result.cases,
            fmt::format("{:.1f}", seconds.count()), result.cases > 0 ? verdict : "no kernel");
  return result;
}

int verify_all(const VerifyOptions& options) {
  const auto families = chosen_families(options.families);
  const auto targets = chosen_targets(options.archs);

  int status = kClean;
  print_row("family", "target", "configs", "cases", "seconds", "result");
  for (const harness::Family* family : families) {
    for (const Target* target : targets) {
      const harness::Verification result = verify_one(*family, *target, options.plan);
      if (!result.counterexample) continue;
      const harness::Counterexample& found = *result.counterexample;
      fmt::print(stderr,
                 "\n{0} fails on {1} at case {2}, shrunk in {3} steps to:\n{4}"
                 "replay: wavecheck verify {0} --arch {1} --seed {5} --cases {2}\n\n",
                 family->name, target->name, result.cases, found.shrinks, to_text(found),
                 options.plan.seed);
      const bool is_finding = found.failure.kind == harness::Failure::Kind::finding;
      status = std::max(status, is_finding ? kFindings : kPropertyFailed);
    }
  }
  return status;
}

}  // namespace

void add_verify_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<VerifyOptions>();
  CLI::App* command = app.add_subcommand(
      "verify", "Check the built-in kernel families against their references, with all checks on");
  command->add_option("FAMILY", options->families, "The families to check (default: all)")
      ->type_name("");
  command->add_option("--arch", options->archs, "A target; may be repeated (default: all)")
      ->allow_extra_args(false)
      ->type_name("A");
  add_whole_number(*command, "--seed", options->plan.seed, std::uint64_t{0},
                   "Chooses the configs and the cases")
      ->type_name("S");
  add_whole_number(*command, "--cases", options->plan.cases, std::size_t{1},
                   "How many for each family and target")
      ->type_name("N");
  command->footer("Example: wavecheck verify pooling --arch gfx942 --seed 7 --cases 2000");
  command->callback([options, &status] { status = verify_all(*options); });
}

}  // namespace wavecheck::cli
