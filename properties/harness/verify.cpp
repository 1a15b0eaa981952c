#include "properties/harness/verify.hpp"

#include <fmt/core.h>
#include <rapidcheck.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "properties/harness/sampling.hpp"

namespace wavecheck::harness {
namespace {

constexpr std::size_t kConfigs = 16;
// Shares the compiler's start among several kernels, yet leaves work for every core.
constexpr std::size_t kConfigsPerCodeObject = 4;
// Cases are generated on one thread, a round at a time, and then run side by side.
constexpr std::size_t kCasesPerRound = 64;

// work(0), ..., work(count - 1). If any throws, so does this.
template <class Work>
auto in_parallel(std::size_t count, unsigned threads, const Work& work) {
  std::vector<decltype(work(0))> results(count);
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(std::min<std::size_t>(threads, count));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < count; i = next++) results[i] = work(i);
    });
  }
  for (std::future<void>& worker : workers) worker.get();
  return results;
}

std::vector<std::string> compile_all(const Family& family, const Target& target,
                                     const std::vector<Config>& configs, unsigned threads) {
  std::vector<std::vector<std::string>> groups;
  for (std::size_t i = 0; i < configs.size(); ++i) {
    if (i % kConfigsPerCodeObject == 0) groups.emplace_back();
    groups.back().push_back(family.text(configs[i], target));
  }
  return in_parallel(groups.size(), threads,
                     [&](std::size_t i) { return compile(family.headers, groups[i], target); });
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
  const unsigned threads =
      plan.threads != 0 ? plan.threads : std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<Config> configs = sample_configs(family, target, kConfigs, plan.seed);
  configs.resize(std::min(configs.size(), plan.cases));
  if (configs.empty()) return {};
  const std::vector<std::string> code_objects = compile_all(family, target, configs, threads);

  rc::Random random(plan.seed);
  const auto generate = [&](std::size_t number) {
    const std::size_t config = number % configs.size();
    rc::Random own = random.split();
    const auto problem = family.problems(configs[config], target)(own.split());
    return Trial{{&target, configs[config], problem.value(), own.next()},
                 problem,
                 code_objects[config / kConfigsPerCodeObject]};
  };

  Verification verification{.configs = configs.size()};
  while (verification.cases < plan.cases) {
    std::vector<Trial> round;
    while (round.size() < std::min(kCasesPerRound, plan.cases - verification.cases))
      round.push_back(generate(verification.cases + round.size()));
    const auto failures = in_parallel(round.size(), threads, [&](std::size_t i) {
      return check_case(family, round[i].tested, round[i].code_object);
    });
    for (std::size_t i = 0; i < round.size(); ++i) {
      ++verification.cases;
      if (!failures[i]) continue;
      verification.configs = std::min(verification.configs, verification.cases);
      verification.counterexample = shrink(family, round[i], *failures[i]);
      return verification;
    }
    if (plan.on_progress) plan.on_progress(verification.cases);
  }
  return verification;
}

std::string to_text(const Counterexample& counterexample) {
  return fmt::format("config:  {}\nproblem: {}\n{}", to_text(counterexample.shrunk.config),
                     to_text(counterexample.shrunk.problem), counterexample.failure.report);
}

}  // namespace wavecheck::harness
