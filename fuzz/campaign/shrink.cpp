#include "fuzz/campaign/shrink.hpp"

#include <algorithm>

namespace wavecheck::fuzz {
namespace {

constexpr std::size_t kMostTied = 12;  // all their subsets are held against the rules

class Shrinker {
 public:
  Shrinker(Failure failure, Point point, const Space& space, Subject& subject, std::stop_token stop)
      : failure_(std::move(failure)),
        point_(std::move(point)),
        space_(space),
        subject_(subject),
        stop_(std::move(stop)) {}

  // A small problem makes each try of a config quick, and a simpler config may allow a smaller one.
  Failure run() && {
    do {
      while (failure_.kind != kCompileError && shrink_problem()) {
      }
    } while (shrink_each_parameter() || shrink_two_parameters() || shrink_tied_parameters());
    return std::move(failure_);
  }

 private:
  bool adopt(const Verdict& verdict) {
    const Failure* same = verdict.find(failure_.fault());
    if (same != nullptr) failure_ = *same;
    return same != nullptr;
  }

  bool shrink_problem() {
    const Trial from = failure_.trial;
    return std::ranges::any_of(subject_.smaller_problems(from), [&](const Problem& problem) {
      return !stop_.stop_requested() &&
             adopt(subject_.run({from.config, problem, from.schedule_seed}, stop_));
    });
  }

  bool move_to(const Point& point) {
    const Config config = space_.config_at(point);
    if (stop_.stop_requested() || !subject_.accepts(config) ||
        !adopt(subject_.test(config, &failure_, stop_)))
      return false;
    point_ = point;
    return true;
  }

  bool shrink_each_parameter() {
    const Point before = point_;
    for (std::size_t axis = 0; axis < point_.size(); ++axis) {
      for (const std::uint64_t index : space_.axes[axis].simpler_than(point_[axis])) {
        Point simpler = point_;
        simpler[axis] = index;
        if (move_to(simpler)) break;
      }
    }
    return point_ != before;
  }

  using Steps = std::vector<std::pair<std::size_t, std::uint64_t>>;  // an axis, and its new index

  // To the next simpler value of each parameter that has one.
  [[nodiscard]] Steps single_steps() const {
    Steps steps;
    for (std::size_t axis = 0; axis < point_.size(); ++axis)
      if (const auto simpler = space_.axes[axis].simpler_than(point_[axis]); !simpler.empty())
        steps.emplace_back(axis, simpler.back());
    return steps;
  }

  [[nodiscard]] Point after(const Steps& steps) const {
    Point point = point_;
    for (const auto& [axis, index] : steps) point[axis] = index;
    return point;
  }

  // Rules tie parameters together: often a block cannot be halved unless a warp tile is too.
  bool shrink_two_parameters() {
    const Steps steps = single_steps();
    for (std::size_t a = 0; a < steps.size(); ++a)
      for (std::size_t b = 0; b < a; ++b)
        if (move_to(after({steps[a], steps[b]}))) return true;
    return false;
  }

  // A rule such as "block == warps * lanes * vector" may tie more than two. Of the steps that the
  // rules refuse alone, this tries each group that they accept and that holds no smaller such
  // group.
  bool shrink_tied_parameters() {
    const auto is_accepted = [&](const Steps& steps) {
      return subject_.accepts(space_.config_at(after(steps)));
    };
    Steps tied = single_steps();
    std::erase_if(tied, [&](const auto& step) { return is_accepted({step}); });
    tied.resize(std::min(tied.size(), kMostTied));
    std::vector<unsigned> accepted;
    for (unsigned group = 1; group < 1U << tied.size(); ++group) {
      if (std::ranges::any_of(accepted, [&](unsigned part) { return (part & ~group) == 0; }))
        continue;
      Steps steps;
      for (std::size_t i = 0; i < tied.size(); ++i)
        if ((group >> i & 1) != 0) steps.push_back(tied[i]);
      if (!is_accepted(steps)) continue;
      accepted.push_back(group);
      if (steps.size() > 2 && move_to(after(steps))) return true;
    }
    return false;
  }

  Failure failure_;
  Point point_;
  const Space& space_;
  Subject& subject_;
  std::stop_token stop_;
};

}  // namespace

Failure shrink(Failure failure, Point point, const Space& space, Subject& subject,
               const std::stop_token& stop) {
  return Shrinker(std::move(failure), std::move(point), space, subject, stop).run();
}

}  // namespace wavecheck::fuzz
