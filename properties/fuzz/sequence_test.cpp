#include "fuzz/space/sequence.hpp"

#include <span>

#include "properties/support/catch.hpp"

namespace wavecheck::fuzz {
namespace {

Space cube(int axes, std::uint64_t side) {
  Space space;
  for (int i = 0; i < axes; ++i)
    space.axes.push_back({std::string(1, static_cast<char>('a' + i)), {0, 1, side}, {}});
  return space;
}

std::vector<Point> first(std::size_t count, const Space& space, const Sequence::Accepts& accepts,
                         std::uint64_t seed = 1) {
  Sequence sequence(space, accepts, seed);
  std::vector<Point> points;
  for (std::optional<Point> point; points.size() < count && (point = sequence.next());)
    points.push_back(*point);
  return points;
}

bool any(const Config&) { return true; }

}  // namespace

TEST_CASE("every value comes early, and every pair soon after") {
  const Space space = cube(8, 4);
  const std::vector<Point> points = first(40, space, any, GENERATE(1U, 2U, 3U));
  Coverage coverage(space);
  for (const Point& point : std::span(points).first(8)) coverage.add(point);
  for (std::size_t i = 0; i < coverage.stretches().size(); ++i) CHECK(coverage.covers(i, i));
  for (const Point& point : points) coverage.add(point);
  // 40 configs drawn at random would leave 34 of them out.
  CHECK(coverage.pairs() == 28 * 16);
  CHECK(coverage.pairs_covered() == coverage.pairs());
}

TEST_CASE("a small space gives each accepted config once, and ends") {
  const std::vector<Point> points = first(1000, cube(3, 6), [](const Config& config) {
    return config.integer("a") < config.integer("b");
  });
  CHECK(points.size() == 15 * 6);
  CHECK(std::set(points.begin(), points.end()).size() == points.size());
  CHECK(first(9, cube(2, 1), any).size() == 1);
}

TEST_CASE("a sequence that finds nothing in a vast space does not claim that nothing is there") {
  const std::uint64_t side = GENERATE(9U, 1U << 30);
  const Space space = cube(1, side);
  Sequence sequence(space, [](const Config&) { return false; }, 1);
  CHECK_FALSE(sequence.next());
  CHECK(sequence.gave_up() == (side != 9));
}

TEST_CASE("a seed decides the sequence of a space that cannot be listed") {
  const Space space = cube(4, 1000);
  CHECK(first(30, space, any, 7) == first(30, space, any, 7));
  CHECK(first(30, space, any, 7) != first(30, space, any, 8));
}

}  // namespace wavecheck::fuzz
