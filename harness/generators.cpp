#include "harness/generators.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace wavecheck::harness {
namespace {

constexpr int kAttempts = 100000;

std::int64_t between(rc::Random& random, std::int64_t least, std::int64_t most) {
  const auto count = static_cast<std::uint64_t>(most - least) + 1;
  return least + static_cast<std::int64_t>(random.next() % count);
}

bool is_prime(std::int64_t number) {
  for (std::int64_t factor = 2; factor * factor <= number; ++factor)
    if (number % factor == 0) return false;
  return number > 1;
}

std::int64_t draw(rc::Random& random, const Range& range) {
  if (between(random, 1, range.rarity) != 1) return range.least;
  const std::int64_t any = between(random, range.least, range.most);
  std::int64_t prime = any;
  while (prime > range.least && !is_prime(prime)) --prime;
  const std::int64_t first_edge = range.tile + between(random, -1, 1) * range.step;
  const std::int64_t other_edge =
      any / range.tile * range.tile + between(random, -1, 1) * range.step;

  const std::array choices{range.rarity > 1 ? any : range.least,
                           range.most,
                           prime,
                           range.tile > 1 ? first_edge : any,
                           other_edge,
                           any,
                           any};
  const std::int64_t chosen =
      std::clamp(choices[random.next() % choices.size()], range.least, range.most);
  return chosen - (chosen - range.least) % range.step;
}

Problem draw_valid(rc::Random& random, const ProblemSpace& space) {
  for (const Range& range : space.ranges)
    if (range.least > range.most || std::min({range.tile, range.step, range.rarity}) < 1)
      throw std::invalid_argument("the range of " + range.name +
                                  " is empty, or its tile, step or rarity is under 1");
  Problem problem;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    for (const Range& range : space.ranges) problem.set(range.name, draw(random, range));
    if (space.is_valid(problem)) return problem;
  }
  throw std::invalid_argument("hardly any problem in these ranges is valid");
}

}  // namespace

std::vector<Problem> smaller_problems(const Problem& problem, const ProblemSpace& space) {
  std::vector<Problem> smaller;
  for (const Range& range : space.ranges) {
    const std::int64_t value = problem.integer(range.name);
    for (std::int64_t steps = (value - range.least) / range.step; steps > 0; steps /= 2) {
      Problem lowered = problem.with({{range.name, value - steps * range.step}});
      if (space.is_valid(lowered)) smaller.push_back(std::move(lowered));
    }
  }
  return smaller;
}

Problem draw_problem(const ProblemSpace& space, std::uint64_t seed) {
  rc::Random random(seed);
  return draw_valid(random, space);
}

rc::Gen<Problem> problems_in(ProblemSpace space) {
  const auto shared = std::make_shared<const ProblemSpace>(std::move(space));
  // rapidcheck's size is not used: edges matter from the first case on, and failures shrink.
  return [shared](rc::Random random, int /*size*/) {
    return rc::shrinkable::shrinkRecur(draw_valid(random, *shared), [shared](const Problem& from) {
      return rc::seq::fromContainer(smaller_problems(from, *shared));
    });
  };
}

}  // namespace wavecheck::harness
