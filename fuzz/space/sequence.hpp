// The order in which a space is tried: configs that bring each value, then each pair of values, and
// then the others at random. It depends on nothing but the space, the rules and the seed.
#pragma once

#include <functional>
#include <optional>
#include <random>
#include <set>
#include <stop_token>

#include "fuzz/space/coverage.hpp"

namespace wavecheck::fuzz {

class Sequence {
 public:
  using Accepts = std::function<bool(const Config&)>;

  // The space must outlive it.
  Sequence(const Space& space, Accepts accepts, std::uint64_t seed);

  // An accepted point that has not come before. Nothing if there is none, if millions of draws find
  // none, or after a stop, which ends the sequence for good.
  std::optional<Point> next(const std::stop_token& stop = {});
  // Whether it ended although accepted points may be left.
  [[nodiscard]] bool gave_up() const { return gave_up_; }

 private:
  [[nodiscard]] bool is_new_and_accepted(const Point& point);
  Point draw();
  std::optional<Point> best_holding(std::size_t a, std::size_t b);
  std::optional<Point> next_for_coverage(const std::stop_token& stop);
  std::optional<Point> next_at_random(const std::stop_token& stop);

  const Space& space_;
  Accepts accepts_;
  std::mt19937_64 random_;
  Coverage coverage_;
  std::set<Point> taken_;
  Config scratch_;
  std::vector<std::size_t> stretches_;  // in a random order
  std::uint64_t wanted_ = 0;            // counts through them, and then through their pairs
  std::optional<std::vector<std::uint32_t>> left_;  // of a small space: numbers not yet drawn
  bool gave_up_ = false;
};

}  // namespace wavecheck::fuzz
