#include "model/layout/tile/descriptor.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "model/layout/base/reject.hpp"

namespace wavecheck::layout {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

void require_lengths(const Index& lengths) {
  for (const std::int64_t length : lengths) require_positive(length, "a length");
}

Index packed_strides(const Index& lengths) {
  require_lengths(lengths);
  Index strides(lengths.size(), 1);
  for (std::size_t axis = lengths.size(); axis-- > 1;)
    strides[axis - 1] = checked_multiply(strides[axis], lengths[axis]);
  return strides;
}

void require_distinct(const Index& axes) {
  for (const std::int64_t axis : axes)
    if (std::ranges::count(axes, axis) > 1) reject("axis {} is named twice", axis);
}

}  // namespace

Descriptor Descriptor::strided(const Index& lengths, const Index& strides) {
  if (lengths.size() != strides.size())
    reject("there are {} lengths but {} strides", lengths.size(), strides.size());
  require_lengths(lengths);
  std::int64_t span = 1;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    if (strides[axis] < 0) reject("the stride of axis {} is negative", axis);
    span = checked_add(span, checked_multiply(lengths[axis] - 1, strides[axis]));
  }
  Descriptor buffer;
  buffer.lengths_ = {span};
  buffer.visible_ = {0};
  return buffer.embed(0, lengths, strides);
}

Descriptor Descriptor::packed(const Index& lengths) {
  return strided(lengths, packed_strides(lengths));
}

Descriptor Descriptor::padded(std::int64_t axis, std::int64_t left, std::int64_t right,
                              bool tests_left, bool tests_right) const {
  if (left < 0 || right < 0) reject("padding of {} is negative", std::min(left, right));
  return with({Step::Kind::affine, {}, {}, {1}, -left, tests_left, tests_right}, {axis},
              {checked_add(length(axis), checked_add(left, right))}, axis);
}

Descriptor Descriptor::pad(std::int64_t axis, std::int64_t left, std::int64_t right,
                           PadTest test) const {
  return padded(axis, left, right, test == PadTest::on, test == PadTest::on);
}

Descriptor Descriptor::left_pad(std::int64_t axis, std::int64_t left, PadTest test) const {
  return padded(axis, left, 0, test == PadTest::on, false);
}

Descriptor Descriptor::right_pad(std::int64_t axis, std::int64_t right, PadTest test) const {
  return padded(axis, 0, right, false, test == PadTest::on);
}

Descriptor Descriptor::embed(std::int64_t axis, const Index& lengths,
                             const Index& coefficients) const {
  if (lengths.size() != coefficients.size())
    reject("there are {} lengths but {} coefficients", lengths.size(), coefficients.size());
  for (const std::int64_t coefficient : coefficients)
    require_within(coefficient, -kLargest, kLargest, "a coefficient");
  return with({Step::Kind::affine, {}, {}, coefficients}, {axis}, lengths, axis);
}

Descriptor Descriptor::unmerge(std::int64_t axis, const Index& lengths) const {
  return embed(axis, lengths, packed_strides(lengths));
}

Descriptor Descriptor::merge(const Index& axes) const {
  if (axes.empty()) reject("a merge needs at least one axis");
  std::int64_t merged = 1;
  for (const std::int64_t axis : axes) merged = checked_multiply(merged, length(axis));
  return with({Step::Kind::merge}, axes, {merged}, std::ranges::min(axes));
}

Descriptor Descriptor::replicate(std::int64_t position, const Index& lengths) const {
  require_within(position, 0, std::ssize(visible_), "the position of a new axis");
  return with({Step::Kind::replicate}, {}, lengths, position);
}

Descriptor Descriptor::freeze(std::int64_t axis, std::int64_t index) const {
  require_within(index, 0, length(axis) - 1, "the frozen index");
  return with({Step::Kind::affine, {}, {}, {}, index}, {axis}, {}, axis);
}

Descriptor Descriptor::slice(std::int64_t axis, std::int64_t begin, std::int64_t end) const {
  if (begin < 0 || end <= begin) reject("a slice from {} to {} is empty or negative", begin, end);
  return offset(axis, end - begin, begin);
}

Descriptor Descriptor::offset(std::int64_t axis, std::int64_t length, std::int64_t amount) const {
  return with({Step::Kind::affine, {}, {}, {1}, amount}, {axis}, {length}, axis);
}

Descriptor Descriptor::modulo(std::int64_t axis, std::int64_t length) const {
  return with({Step::Kind::modulo}, {axis}, {length}, axis);
}

Descriptor Descriptor::xor_with(std::int64_t by, std::int64_t axis) const {
  Descriptor result = with({Step::Kind::exclusive_or}, {by, axis}, {length(by), length(axis)}, 0);
  result.visible_ = visible_;
  result.visible_[static_cast<std::size_t>(by)] = result.steps_.front().upper[0];
  result.visible_[static_cast<std::size_t>(axis)] = result.steps_.front().upper[1];
  return result;
}

Descriptor Descriptor::permute(const Index& order) const {
  if (order.size() != visible_.size())
    reject("a permutation of {} axes names {}", visible_.size(), order.size());
  require_distinct(order);
  Descriptor result = *this;
  for (std::size_t i = 0; i < order.size(); ++i) result.visible_[i] = dimension(order[i]);
  return result;
}

Index Descriptor::lengths() const {
  Index result;
  for (const std::size_t dimension : visible_) result.push_back(lengths_[dimension]);
  return result;
}

std::optional<std::int64_t> Descriptor::offset_of(const Index& coordinate) const {
  require_inside(coordinate, lengths());
  Index values(lengths_.size());
  if (!evaluate(coordinate, values)) return std::nullopt;
  return values.front();
}

std::size_t Descriptor::dimension(std::int64_t axis) const {
  if (axis < 0 || axis >= std::ssize(visible_))
    reject("there is no axis {} in a shape of ({})", axis, joined(lengths()));
  return visible_[static_cast<std::size_t>(axis)];
}

Descriptor Descriptor::with(Step step, const Index& axes, const Index& upper_lengths,
                            std::int64_t position) const {
  require_lengths(upper_lengths);
  require_within(std::ssize(lengths_) + std::ssize(upper_lengths), 1, kMostDimensions,
                 "the number of axes, hidden ones included,");
  require_distinct(axes);
  Descriptor result = *this;
  for (const std::int64_t axis : axes) {
    step.lower.push_back(dimension(axis));
    std::erase(result.visible_, step.lower.back());
  }
  for (const std::int64_t length : upper_lengths) {
    step.upper.push_back(result.lengths_.size());
    result.lengths_.push_back(length);
  }
  result.visible_.insert(result.visible_.begin() + position, step.upper.begin(), step.upper.end());
  result.steps_.insert(result.steps_.begin(), std::move(step));
  result.ranges();  // throws on overflow, so that evaluate() need not check
  return result;
}

bool Descriptor::evaluate(const Index& coordinate, Index& values) const {
  for (std::size_t axis = 0; axis < visible_.size(); ++axis)
    values[visible_[axis]] = coordinate[axis];
  for (const Step& step : steps_) {
    const auto upper = [&](std::size_t i) { return values[step.upper[i]]; };
    switch (step.kind) {
      case Step::Kind::affine: {
        std::int64_t sum = step.constant;
        for (std::size_t i = 0; i < step.upper.size(); ++i) sum += step.coefficients[i] * upper(i);
        if ((step.tests_left && sum < 0) || (step.tests_right && sum >= lengths_[step.lower[0]]))
          return false;
        values[step.lower[0]] = sum;
        break;
      }
      case Step::Kind::merge: {
        std::int64_t rest = upper(0);
        for (std::size_t i = step.lower.size(); --i > 0; rest /= lengths_[step.lower[i]])
          values[step.lower[i]] = rest % lengths_[step.lower[i]];
        values[step.lower[0]] = rest;
        break;
      }
      case Step::Kind::modulo: values[step.lower[0]] = upper(0) % lengths_[step.lower[0]]; break;
      case Step::Kind::exclusive_or:
        values[step.lower[0]] = upper(0);
        values[step.lower[1]] = upper(1) ^ (upper(0) % lengths_[step.lower[1]]);
        break;
      case Step::Kind::replicate: break;
    }
  }
  return true;
}

std::vector<Descriptor::Range> Descriptor::ranges() const {
  const auto remainder = [](Range of, std::int64_t divisor) {
    if (of.least / divisor == of.most / divisor)
      return Range{of.least % divisor, of.most % divisor};
    return Range{of.least < 0 ? 1 - divisor : 0, divisor - 1};
  };
  const auto exclusive_or = [](Range a, Range b) {
    const auto largest = static_cast<std::uint64_t>(std::max({a.most, b.most, ~a.least, ~b.least}));
    const auto mask = static_cast<std::int64_t>((std::uint64_t{1} << std::bit_width(largest)) - 1);
    return Range{std::min(a.least, b.least) < 0 ? ~mask : 0, mask};
  };
  std::vector<Range> all(lengths_.size());
  for (const std::size_t dimension : visible_) all[dimension] = {0, lengths_[dimension] - 1};
  for (const Step& step : steps_) {
    const auto upper = [&](std::size_t i) { return all[step.upper[i]]; };
    switch (step.kind) {
      case Step::Kind::affine: {
        Range sum{step.constant, step.constant};
        for (std::size_t i = 0; i < step.upper.size(); ++i) {
          const std::int64_t a = checked_multiply(upper(i).least, step.coefficients[i]);
          const std::int64_t b = checked_multiply(upper(i).most, step.coefficients[i]);
          sum = {checked_add(sum.least, std::min(a, b)), checked_add(sum.most, std::max(a, b))};
        }
        const auto tested = [&](std::int64_t value) {
          return std::clamp(value, step.tests_left ? 0 : ~kLargest,
                            step.tests_right ? lengths_[step.lower[0]] - 1 : kLargest);
        };
        all[step.lower[0]] = {tested(sum.least), tested(sum.most)};
        break;
      }
      case Step::Kind::merge: {
        Range rest = upper(0);
        for (std::size_t i = step.lower.size(); --i > 0;) {
          const std::int64_t radix = lengths_[step.lower[i]];
          all[step.lower[i]] = remainder(rest, radix);
          rest = {rest.least / radix, rest.most / radix};
        }
        all[step.lower[0]] = rest;
        break;
      }
      case Step::Kind::modulo:
        all[step.lower[0]] = remainder(upper(0), lengths_[step.lower[0]]);
        break;
      case Step::Kind::exclusive_or:
        all[step.lower[0]] = upper(0);
        all[step.lower[1]] = exclusive_or(upper(1), remainder(upper(0), lengths_[step.lower[1]]));
        break;
      case Step::Kind::replicate: break;
    }
  }
  return all;
}

}  // namespace wavecheck::layout
