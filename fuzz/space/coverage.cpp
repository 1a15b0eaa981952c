#include "fuzz/space/coverage.hpp"

#include <algorithm>

namespace wavecheck::fuzz {

Coverage::Coverage(const Space& space) {
  for (std::size_t axis = 0; axis < space.axes.size(); ++axis) {
    const std::uint64_t size = space.axes[axis].size();
    if (size == 1) continue;
    const std::uint64_t count = std::min(size, kMostValues);
    const auto start = [&](std::uint64_t i) {
      return static_cast<std::uint64_t>(__uint128_t{size} * i / count);
    };
    pairs_ += count * stretches_.size();
    for (std::uint64_t i = 0; i < count; ++i) stretches_.push_back({axis, start(i), start(i + 1)});
  }
  covered_.resize(stretches_.size() * stretches_.size());
}

std::vector<std::size_t> Coverage::stretches_of(const Point& point) const {
  std::vector<std::size_t> held;
  for (std::size_t i = 0; i < stretches_.size(); ++i) {
    const auto [axis, first, end] = stretches_[i];
    if (first <= point[axis] && point[axis] < end) held.push_back(i);
  }
  return held;
}

std::uint64_t Coverage::gain(const Point& point) const {
  const std::vector<std::size_t> held = stretches_of(point);
  std::uint64_t gain = 0;
  for (const std::size_t a : held)
    for (const std::size_t b : held)
      if (!covers(a, b)) gain += a == b ? covered_.size() : 1;
  return gain;
}

void Coverage::add(const Point& point) {
  const std::vector<std::size_t> held = stretches_of(point);
  for (const std::size_t a : held)
    for (const std::size_t b : held) {
      if (a < b && !covers(a, b)) ++pairs_covered_;
      covered_[a * stretches_.size() + b] = true;
    }
}

}  // namespace wavecheck::fuzz
