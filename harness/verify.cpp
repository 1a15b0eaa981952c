#include "harness/verify.hpp"

#include <fmt/core.h>
#include <rapidcheck.h>

#include <algorithm>
#include <set>

#include "harness/generators.hpp"
#include "harness/parallel.hpp"
#include "harness/sampling.hpp"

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
    return compile(family.headers, std::vector(groups[i].begin(), groups[i].end()),
                   *machine.target);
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

}  // namespace

Verification verify(const Family& family, const Target& target, const Plan& plan) {
  const Machine& machine = machine_for(target);
  const std::size_t cases = plan.budget.cases != 0 ? plan.budget.cases : family.budget.cases;
  const std::size_t wanted = plan.budget.configs != 0 ? plan.budget.configs : family.budget.configs;
  const std::vector<Config> configs =
      sample_configs(family, machine, std::min(wanted, cases), plan.seed);
  if (configs.empty()) return {};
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
    const auto failures = in_parallel(round.size(), plan.threads, [&](std::size_t i) {
      return check_case(family, round[i].tested, round[i].code_object);
    });
    for (std::size_t i = 0; i < round.size(); ++i) {
      ++verification.cases;
      if (!failures[i]) continue;
      verification.configs = std::min(verification.configs, verification.cases);
      verification.counterexample = shrink(family, round[i], *failures[i]);
      return verification;
    }
    if (plan.on_progress) plan.on_progress(verification.cases, cases);
  }
  return verification;
}

std::optional<Failure> replay(const Family& family, const Case& tested) {
  const Machine& machine = *tested.machine;
  require_known(tested.config, family.space, "config");
  if (const auto refusal = family.refusal(tested.config, machine))
    throw std::invalid_argument(
        fmt::format("the config breaks the rule {}: {}", refusal->rule, refusal->reason));
  require_known(tested.problem, family.problems(tested.config, machine).ranges, "problem");
  const std::string text = family.job(tested).text;
  return check_case(family, tested, compile(family.headers, {&text, 1}, *machine.target));
}

std::string replay_arguments(const Family& family, const Case& tested) {
  // What a problem leaves out is at its least.
  Problem brief;
  for (const Range& range : family.problems(tested.config, *tested.machine).ranges) {
    const std::int64_t value = tested.problem.integer_or(range.name, range.least);
    if (value != range.least || value > 1) brief.set(range.name, value);
  }
  return fmt::format("{} --arch {} --seed {} --config '{}' --problem '{}'", family.name,
                     tested.machine->name, tested.schedule_seed, to_text(tested.config),
                     to_text(brief));
}

}  // namespace wavecheck::harness
