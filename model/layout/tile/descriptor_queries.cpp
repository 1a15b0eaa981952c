// Questions about a whole descriptor: a proof where the transforms give one, otherwise a search.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "model/layout/base/reject.hpp"
#include "model/layout/tile/descriptor.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::layout {
namespace {

// Every coordinate of a small shape; of a large one, those near either end of every axis.
class Sample {
 public:
  Sample(const Index& lengths, std::int64_t most) : lengths_(lengths), counts_(lengths) {
    const auto size = [&] {
      return std::accumulate(counts_.begin(), counts_.end(), 1.0, std::multiplies<double>());
    };
    while (size() > static_cast<double>(most)) {
      std::int64_t& longest = *std::ranges::max_element(counts_);
      longest -= longest / 2;
    }
  }

  Index coordinate(std::int64_t visit) const {
    Index position = digits_of(visit, counts_);
    spread(position);
    return position;
  }

  // The first coordinate that `is_wanted`; throws if there is none but the sample is partial.
  std::optional<Index> find(std::string_view question,
                            const std::function<bool(const Index&)>& is_wanted) const {
    Index position(counts_.size());
    Index current;
    do {
      current = position;
      spread(current);
      if (is_wanted(current)) return current;
    } while (advance(position, counts_));
    if (counts_ == lengths_) return std::nullopt;
    throw Unsupported(
        fmt::format("cannot decide {}: the transforms give no proof, and the shape is too large to "
                    "search whole",
                    question));
  }

 private:
  void spread(Index& position) const {
    for (std::size_t axis = 0; axis < position.size(); ++axis)
      if (2 * position[axis] >= counts_[axis]) position[axis] += lengths_[axis] - counts_[axis];
  }

  Index lengths_, counts_;
};

}  // namespace

// Sufficient conditions: false means only that nothing was proved.
class Descriptor::Analysis {
 public:
  explicit Analysis(const Descriptor& descriptor)
      : descriptor_(descriptor), lengths_(descriptor.lengths_), ranges_(descriptor.ranges()) {}

  bool stays_inside() const {
    for (std::size_t i = 0; i < ranges_.size(); ++i)
      if (ranges_[i].least < 0 || ranges_[i].most >= lengths_[i]) return false;
    return true;
  }

  bool is_injective() const {
    return std::ranges::all_of(descriptor_.steps_,
                               [&](const Step& step) { return is_injective(step); });
  }

  bool keeps_vectors(std::size_t dimension, std::int64_t width) const {
    std::vector<Motion> motions(lengths_.size());
    for (const std::size_t each : descriptor_.visible_)
      motions[each] = {lengths_[each] == 1 ? 0 : 1, false};
    motions[dimension] = {width, true};
    for (const Step& step : descriptor_.steps_)
      if (!follow(step, width, motions)) return false;
    return motions.front().moves && motions.front().multiple_of == width;
  }

 private:
  // How a dimension behaves along one vector: it counts up by one or stands still, from a multiple
  // of a power of two that is at most the vector's width (or from zero, which is written 0).
  struct Motion {
    std::int64_t multiple_of;
    bool moves;
  };

  std::uint64_t reach(std::size_t dimension) const {
    return static_cast<std::uint64_t>(ranges_[dimension].most) -
           static_cast<std::uint64_t>(ranges_[dimension].least);
  }

  bool is_injective(const Step& step) const {
    switch (step.kind) {
      case Step::Kind::affine: return has_nested_coefficients(step);
      case Step::Kind::modulo:
        return reach(step.upper[0]) < static_cast<std::uint64_t>(lengths_[step.lower[0]]);
      case Step::Kind::replicate:
        return std::ranges::all_of(step.upper, [&](std::size_t each) { return reach(each) == 0; });
      default: return true;
    }
  }

  // True if each coefficient exceeds the most that the smaller ones can add up to, which makes the
  // step injective. That sum cannot overflow, since ranges() has computed it.
  bool has_nested_coefficients(const Step& step) const {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> terms;
    for (std::size_t i = 0; i < step.upper.size(); ++i)
      if (reach(step.upper[i]) != 0)
        terms.emplace_back(std::abs(step.coefficients[i]), reach(step.upper[i]));
    std::ranges::sort(terms);
    std::uint64_t below = 0;
    for (const auto& [coefficient, steps] : terms) {
      if (coefficient <= below) return false;
      below += coefficient * steps;
    }
    return true;
  }

  bool follow_affine(const Step& step, std::int64_t width, std::vector<Motion>& motions) const {
    Motion sum{std::gcd(width, step.constant % width), false};
    for (std::size_t i = 0; i < step.upper.size(); ++i) {
      const Motion term = motions[step.upper[i]];
      if (term.moves && step.coefficients[i] != 1) return false;
      sum = {std::gcd(sum.multiple_of, term.multiple_of * (step.coefficients[i] % width)),
             sum.moves || term.moves};
    }
    motions[step.lower[0]] = sum;
    if (!sum.moves || !(step.tests_left || step.tests_right)) return true;
    return sum.multiple_of == width && (!step.tests_right || lengths_[step.lower[0]] % width == 0);
  }

  // The fastest digit longer than 1 takes the motion, if no vector can wrap around it.
  bool follow_digits(const Step& step, std::int64_t width, std::vector<Motion>& motions) const {
    if (ranges_[step.upper[0]].least < 0) return false;
    Motion rest = motions[step.upper[0]];
    for (std::size_t i = step.lower.size(); i-- > 0;) {
      const std::int64_t radix = lengths_[step.lower[i]];
      Motion& digit = motions[step.lower[i]];
      if (step.kind == Step::Kind::merge && i == 0) {
        digit = rest;
      } else if (radix == 1) {
        digit = {0, false};
      } else {
        digit = {std::gcd(std::gcd(rest.multiple_of, width), radix), rest.moves};
        if (digit.moves && digit.multiple_of != width) return false;
        rest = {1, false};
      }
    }
    return true;
  }

  bool follow(const Step& step, std::int64_t width, std::vector<Motion>& motions) const {
    switch (step.kind) {
      case Step::Kind::affine: return follow_affine(step, width, motions);
      case Step::Kind::merge:
      case Step::Kind::modulo: return follow_digits(step, width, motions);
      case Step::Kind::exclusive_or:
        motions[step.lower[0]] = motions[step.upper[0]];
        motions[step.lower[1]] = {1, false};
        return !motions[step.upper[0]].moves && !motions[step.upper[1]].moves;
      default: return true;
    }
  }

  const Descriptor& descriptor_;
  const Index& lengths_;
  std::vector<Range> ranges_;
};

std::optional<std::pair<Index, Index>> Descriptor::find_collision() const {
  if (Analysis(*this).is_injective()) return std::nullopt;
  const Sample sample(lengths(), kMostSearched);
  std::unordered_map<std::int64_t, std::int64_t> first_visit;
  Index values(lengths_.size());
  std::int64_t visit = -1;
  const std::optional<Index> second = sample.find("injectivity", [&](const Index& coordinate) {
    ++visit;
    return evaluate(coordinate, values) && !first_visit.emplace(values.front(), visit).second;
  });
  if (!second) return std::nullopt;
  return std::pair(sample.coordinate(first_visit.at(values.front())), *second);
}

std::optional<Index> Descriptor::find_overrun() const {
  if (Analysis(*this).stays_inside()) return std::nullopt;
  Index values(lengths_.size());
  return Sample(lengths(), kMostSearched)
      .find("whether a length is overrun", [&](const Index& coordinate) {
        if (!evaluate(coordinate, values)) return false;
        for (std::size_t i = 0; i < values.size(); ++i)
          if (values[i] < 0 || values[i] >= lengths_[i]) return true;
        return false;
      });
}

std::int64_t Descriptor::widest_vector(std::int64_t axis, std::int64_t most) const {
  require_within(most, 1, 1 << 16, "the widest vector to try");
  const Analysis analysis(*this);
  const std::size_t moving = dimension(axis);
  const auto along = static_cast<std::size_t>(axis);
  Index values(lengths_.size());
  Index coordinate;
  auto width = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(most)));
  const auto is_broken = [&](const Index& vector) {
    coordinate = vector;
    coordinate[along] *= width;
    const bool valid = evaluate(coordinate, values);
    const std::int64_t first = values.front();
    if (valid && first % width != 0) return true;
    for (std::int64_t i = 1; i < width; ++i) {
      ++coordinate[along];
      if (evaluate(coordinate, values) != valid || (valid && values.front() != first + i))
        return true;
    }
    return false;
  };
  for (width = std::gcd(width, lengths_[moving]); width > 1; width /= 2) {
    if (analysis.keeps_vectors(moving, width)) break;
    Index vectors = lengths();
    vectors[along] /= width;
    if (!Sample(vectors, kMostSearched / width).find("the widest vector", is_broken)) break;
  }
  return width;
}

}  // namespace wavecheck::layout
