#include "properties/harness/generators.hpp"

#include <algorithm>
#include <array>

namespace wavecheck::harness {
namespace {

using Integers = std::vector<std::int64_t>;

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
  const std::int64_t any = between(random, range.least, range.most);
  std::int64_t prime = any;
  while (prime > range.least && !is_prime(prime)) --prime;
  const std::int64_t first_edge = range.tile + between(random, -1, 1);
  const std::int64_t other_edge = any / range.tile * range.tile + between(random, -1, 1);

  const std::array choices{
      range.least, range.least, range.most, prime, range.tile > 1 ? first_edge : any,
      other_edge,  any,         any};
  return std::clamp(choices[random.next() % choices.size()], range.least, range.most);
}

// Every way to lower one integer, the boldest first.
rc::Seq<Integers> shrinks_of(const Integers& integers, const std::vector<Range>& ranges) {
  std::vector<Integers> smaller;
  for (std::size_t i = 0; i < integers.size(); ++i) {
    for (std::int64_t step = integers[i] - ranges[i].least; step > 0; step /= 2)
      smaller.emplace_back(integers)[i] -= step;
  }
  return rc::seq::fromContainer(std::move(smaller));
}

}  // namespace

rc::Gen<Problem> problems_in(std::vector<Range> ranges,
                             std::function<bool(const Problem&)> is_valid) {
  const auto shared = std::make_shared<const std::vector<Range>>(std::move(ranges));
  // rapidcheck's size is not used: edges matter from the first case on, and failures shrink.
  rc::Gen<Integers> integers = [shared](rc::Random random, int /*size*/) {
    Integers drawn;
    for (const Range& range : *shared) drawn.push_back(draw(random, range));
    return rc::shrinkable::shrinkRecur(
        std::move(drawn), [shared](const Integers& from) { return shrinks_of(from, *shared); });
  };
  rc::Gen<Problem> problems = rc::gen::map(std::move(integers), [shared](const Integers& drawn) {
    Problem problem;
    for (std::size_t i = 0; i < drawn.size(); ++i) problem.set((*shared)[i].name, drawn[i]);
    return problem;
  });
  return rc::gen::suchThat(std::move(problems), std::move(is_valid));
}

}  // namespace wavecheck::harness
