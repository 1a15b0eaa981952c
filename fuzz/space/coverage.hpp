// Which values, and which pairs of values, some configs hold.
#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/space/space.hpp"

namespace wavecheck::fuzz {

class Coverage {
 public:
  // An axis with more values than this is cut into so many stretches, each of which counts as one.
  static constexpr std::uint64_t kMostValues = 64;

  // The indices from `first` up to `end` of one axis.
  struct Stretch {
    std::size_t axis;
    std::uint64_t first, end;
  };

  explicit Coverage(const Space& space);

  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }
  // A stretch is paired with itself once a config holds it.
  [[nodiscard]] bool covers(std::size_t a, std::size_t b) const {
    return covered_[a * stretches_.size() + b];
  }

  // What adding it would bring. One new value is worth more than any number of pairs.
  [[nodiscard]] std::uint64_t gain(const Point& point) const;
  void add(const Point& point);

  // Of axes that have several values.
  [[nodiscard]] std::uint64_t pairs() const { return pairs_; }
  [[nodiscard]] std::uint64_t pairs_covered() const { return pairs_covered_; }

 private:
  [[nodiscard]] std::vector<std::size_t> stretches_of(const Point& point) const;

  std::vector<Stretch> stretches_;  // by axis, and rising
  std::vector<bool> covered_;
  std::uint64_t pairs_ = 0, pairs_covered_ = 0;
};

}  // namespace wavecheck::fuzz
