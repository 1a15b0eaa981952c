#include "harness/verify.hpp"

#include <fmt/core.h>
#include <rapidcheck.h>

#include <algorithm>
#include <set>

#include "harness/generators.hpp"
#include "harness/parallel.hpp"
#include "harness/sampling.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::harness {
namespace {

// Kernels share the compiler's start, yet every core gets work.
constexpr std::size_t kCodeObjects = 4;
constexpr std::size_t kMostConfigsPerCodeObject = 16;
// Cases are generated on one thread, a round at a time, and then run side by side.
constexpr std::size_t kCasesPerRound = 64;
constexpr std::uint64_t kScheduleSeeds = 1000;  // few digits to copy

// Config i is in code object i modulo their number.
std::vector<std::string> compile_all(const Family& family, const Machine& machine,
                                     const std::vector<Config>& configs, unsigned threads) {
  std::vector<std::set<std::string>> groups(
      std::min(configs.size(), std::max(kCodeObjects, configs.size() / kMostConfigsPerCodeObject)));
  // Two configs may differ only in what their kernel ignores.
  for (std::size_t i = 0; i < configs.size(); ++i)
    groups[i % groups.size()].insert(family.text(configs[i], machine));
  return in_parallel(groups.size(), threads, [&](std::size_t i) {
    return compile(family.headers, std::vector(groups[i].begin(), groups[i].end()), machine);
  });
}

template <class Known>
void require_known(const Settings& settings, const Known& known, std::string_view what) {
  std::string names;
  for (const auto& each : known) names += ' ' + each.name;
  for (const Settings::Entry& entry : settings.entries())
    if (std::ranges::none_of(known, [&](const auto& each) { return each.name == entry.name; }))
      throw std::invalid_argument(
          fmt::format("the {} has no '{}'; its names are{}", what, entry.name, names));
}

struct Trial {
  Case tested;
  rc::Shrinkable<Problem> problem;
  std::string_view code_object;
};

Counterexample shrink(const Family& family, const Trial& trial, Failure failure) {
  Counterexample smallest{.shrunk = trial.tested, .failure = std::move(failure)};
  const auto still_fails = [&](const Problem& problem) {
    Case smaller = trial.tested;
    smaller.problem = problem;
    std::optional<Failure> next = check_case(family, smaller, trial.code_object);
    if (!next || next->kind != smallest.failure.kind) return false;
    smallest = {std::move(smaller), smallest.shrinks + 1, std::move(*next)};
    return true;
  };
  rc::shrinkable::findLocalMin(trial.problem, still_fails);
  return smallest;
}

void add(Verification& total, const CaseRun& run) {
  ++total.cases;
  total.launches += run.launches;
  total.kernels.insert(run.kernels.begin(), run.kernels.end());
  for (const finding::Finding& found : run.findings) {
    if (!found.suppressed && severity_of(found) == finding::Severity::error) continue;
    std::vector<finding::Finding>& list = found.suppressed ? total.suppressed : total.warnings;
    list.push_back(found);
    list = finding::merge_duplicates(list);
  }
}

[[noreturn]] void refuse_for_lack_of_configs(const Family& family, const Target& target) {
  if (has_family(target, family))
    throw std::invalid_argument(
        fmt::format("of the configs of {} that are valid on {}, none was found that is quick",
                    family.name, target.name));
  Config simplest;
  for (const Parameter& parameter : family.space)
    simplest.set(parameter.name, parameter.values.front());
  const Refusal refusal = family.refusal(simplest, machine_for(target)).value_or(Refusal{});
  throw Unsupported(fmt::format("{} has no valid config on {}; the first breaks the rule {}: {}",
                                family.name, target.name, refusal.rule, refusal.reason));
}

}  // namespace

bool has_family(const Target& target, const Family& family) {
  Family any = family;
  any.is_quick = nullptr;
  return !sample_configs(any, machine_for(target), 1, 1).empty();
}

Verification verify(const Family& family, const Target& target, const Plan& plan) {
  const Machine& machine = machine_for(target, plan.wave_size);
  const std::size_t cases = plan.budget.cases != 0 ? plan.budget.cases : family.budget.cases;
  const std::size_t wanted = plan.budget.configs != 0 ? plan.budget.configs : family.budget.configs;
  if (cases == 0 || wanted == 0)
    throw std::invalid_argument(fmt::format(
        "neither the plan nor the family {} has a budget of configs and cases", family.name));
  const std::vector<Config> configs =
      sample_configs(family, machine, std::min(wanted, cases), plan.seed);
  if (configs.empty()) refuse_for_lack_of_configs(family, target);
  const std::vector<std::string> code_objects = compile_all(family, machine, configs, plan.threads);

  rc::Random random(plan.seed);
  const auto generate = [&](std::size_t number) {
    const std::size_t config = number % configs.size();
    rc::Random own = random.split();
    const auto problem = problems_in(family.problems(configs[config], machine))(own.split());
    return Trial{{&machine, configs[config], problem.value(), own.next() % kScheduleSeeds},
                 problem,
                 code_objects[config % code_objects.size()]};
  };

  Verification verification{.configs = configs.size()};
  while (verification.cases < cases) {
    std::vector<Trial> round;
    while (round.size() < std::min(kCasesPerRound, cases - verification.cases))
      round.push_back(generate(verification.cases + round.size()));
    const auto runs = in_parallel(round.size(), plan.threads, [&](std::size_t i) {
      return run_case(family, round[i].tested, round[i].code_object);
    });
    for (std::size_t i = 0; i < round.size(); ++i) {
      add(verification, runs[i]);
      const std::optional<Failure> failure = runs[i].failure();
      if (!failure) continue;
      verification.configs = std::min(verification.configs, verification.cases);
      verification.counterexample = shrink(family, round[i], *failure);
      return verification;
    }
    if (plan.on_progress) plan.on_progress(verification.cases, cases);
  }
  if (verification.launches == 0)
    throw std::invalid_argument(
        fmt::format("no job of {} has a launch, so nothing was checked", family.name));
  return verification;
}

Verification verify_case(const Family& family, const Case& tested) {
  const Machine& machine = *tested.machine;
  require_known(tested.config, family.space, "config");
  if (const auto refusal = family.refusal(tested.config, machine))
    throw std::invalid_argument(
        fmt::format("the config breaks the rule {}: {}", refusal->rule, refusal->reason));
  require_known(tested.problem, family.problems(tested.config, machine).ranges, "problem");
  const Job job = family.job(tested);
  if (job.launches.empty())
    throw std::invalid_argument("this case has no launch, so nothing would be checked");
  const CaseRun run = run_case(family, tested, compile(family.headers, {&job.text, 1}, machine));
  Verification verification{.configs = 1};
  add(verification, run);
  if (const auto failure = run.failure()) verification.counterexample = {tested, 0, *failure};
  return verification;
}

std::optional<Failure> replay(const Family& family, const Case& tested) {
  const std::optional<Counterexample> found = verify_case(family, tested).counterexample;
  return found ? std::optional(found->failure) : std::nullopt;
}

std::string replay_arguments(const Family& family, const Case& tested) {
  // What a problem leaves out is at its least.
  Problem brief;
  for (const Range& range : family.problems(tested.config, *tested.machine).ranges) {
    const std::int64_t value = tested.problem.integer_or(range.name, range.least);
    if (value != range.least || value > 1) brief.set(range.name, value);
  }
  const Machine& machine = *tested.machine;
  const bool is_unusual =
      machine.target != nullptr && machine.wave_size != machine.target->wave_size;
  return fmt::format("{} --arch {}{} --seed {} --config '{}' --problem '{}'", family.name,
                     machine.name,
                     is_unusual ? fmt::format(" --wave-size {}", machine.wave_size) : "",
                     tested.schedule_seed, to_text(tested.config), to_text(brief));
}

}  // namespace wavecheck::harness
