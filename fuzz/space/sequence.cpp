#include "fuzz/space/sequence.hpp"

#include <algorithm>
#include <numeric>

namespace wavecheck::fuzz {
namespace {

// A config is the best of this many; a value or a pair is given up after so many draws.
constexpr int kCandidates = 16, kDrawsForCoverage = 2000;
constexpr std::uint64_t kSmallSpace = 1 << 20;
constexpr std::uint64_t kDrawsInVain = 1 << 22;

}  // namespace

Sequence::Sequence(const Space& space, Accepts accepts, std::uint64_t seed)
    : space_(space),
      accepts_(std::move(accepts)),
      random_(seed),
      coverage_(space),
      stretches_(coverage_.stretches().size()) {
  std::iota(stretches_.begin(), stretches_.end(), 0);
  for (std::size_t i = stretches_.size(); i > 1; --i)
    std::swap(stretches_[i - 1], stretches_[random_() % i]);
  if (const auto count = space.count(); count && *count <= kSmallSpace) {
    left_.emplace(*count);
    std::iota(left_->begin(), left_->end(), 0);
  }
}

bool Sequence::is_new_and_accepted(const Point& point) {
  if (taken_.contains(point)) return false;
  for (std::size_t i = 0; i < point.size(); ++i)
    scratch_.set(space_.axes[i].name(), space_.axes[i][point[i]]);
  return accepts_(scratch_);
}

Point Sequence::draw() {
  Point point;
  for (const Axis& axis : space_.axes) point.push_back(random_() % axis.size());
  return point;
}

std::optional<Point> Sequence::best_holding(std::size_t a, std::size_t b) {
  std::optional<Point> best;
  std::uint64_t best_gain = 0;
  for (int draws = 0, candidates = 0; draws < kDrawsForCoverage && candidates < kCandidates;
       ++draws) {
    Point point = draw();
    for (const std::size_t stretch : {a, b}) {
      const auto [axis, first, end] = coverage_.stretches()[stretch];
      point[axis] = first + random_() % (end - first);
    }
    if (!is_new_and_accepted(point)) continue;
    ++candidates;
    if (const std::uint64_t gain = coverage_.gain(point); gain > best_gain) {
      best = std::move(point);
      best_gain = gain;
    }
  }
  return best;
}

// Pairs each stretch with itself, then with the next in the shuffled order, and so on around.
std::optional<Point> Sequence::next_for_coverage(const std::stop_token& stop) {
  const std::uint64_t count = stretches_.size();
  while (wanted_ < count * (count / 2 + 1) && !stop.stop_requested()) {
    const std::uint64_t distance = wanted_ / count, place = wanted_ % count;
    ++wanted_;
    const std::size_t a = stretches_[place], b = stretches_[(place + distance) % count];
    const bool possible =
        a == b || (coverage_.stretches()[a].axis != coverage_.stretches()[b].axis &&
                   coverage_.covers(a, a) && coverage_.covers(b, b));
    if (!possible || coverage_.covers(a, b)) continue;
    if (std::optional<Point> point = best_holding(a, b)) return point;
  }
  return std::nullopt;
}

std::optional<Point> Sequence::next_at_random(const std::stop_token& stop) {
  for (std::uint64_t draws = 0; draws < kDrawsInVain && !stop.stop_requested(); ++draws) {
    Point point;
    if (!left_) {
      point = draw();
    } else {
      if (left_->empty()) break;
      std::swap(left_->back(), (*left_)[random_() % left_->size()]);
      point = space_.point_numbered(left_->back());
      left_->pop_back();
    }
    if (is_new_and_accepted(point)) return point;
  }
  gave_up_ |= !left_;
  left_.emplace();
  return std::nullopt;
}

std::optional<Point> Sequence::next(const std::stop_token& stop) {
  std::optional<Point> point = next_for_coverage(stop);
  if (!point) point = next_at_random(stop);
  if (!point) return std::nullopt;
  coverage_.add(*point);
  taken_.insert(*point);
  return point;
}

}  // namespace wavecheck::fuzz
