#include "fuzz/space/space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <set>

#include "model/finding/text.hpp"

namespace wavecheck::fuzz {
namespace {

// Up to this many simpler values are all tried. Of more, each try halves the distance.
constexpr std::uint64_t kFewValues = 8;

std::optional<std::uint64_t> steps_to(const Value& value, const Axis::Range& range) {
  const auto* number = std::get_if<std::int64_t>(&value);
  if (number == nullptr || *number < range.first || (*number - range.first) % range.step != 0)
    return std::nullopt;
  const auto steps = static_cast<std::uint64_t>((*number - range.first) / range.step);
  return steps < range.count ? std::optional(steps) : std::nullopt;
}

// A number with a fraction is held as its text.
long double complexity_of(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  const std::string text = harness::to_text(value);
  char* end = nullptr;
  const long double number = std::strtold(text.c_str(), &end);
  return *end == '\0' && !text.empty() && std::isfinite(number) ? number : HUGE_VALL;
}

}  // namespace

Axis::Axis(std::string name, const std::vector<Value>& values) : name_(std::move(name)) {
  std::set<Value> seen;
  for (const Value& value : values)
    if (seen.insert(value).second) list_.push_back(value);
}

Axis::Axis(std::string name, Range range, const std::vector<Value>& excluded)
    : name_(std::move(name)), range_(range) {
  std::set<std::uint64_t> gaps;
  for (const Value& value : excluded)
    if (const auto steps = steps_to(value, range)) gaps.insert(*steps);
  gaps_.assign(gaps.begin(), gaps.end());
}

Value Axis::operator[](std::uint64_t index) const {
  if (!is_range()) return list_[index];
  for (const std::uint64_t gap : gaps_) index += gap <= index ? 1 : 0;
  return range_.first + static_cast<std::int64_t>(index) * range_.step;
}

std::optional<std::uint64_t> Axis::index_of(const Value& value) const {
  if (const auto listed = std::ranges::find(list_, value); listed != list_.end())
    return listed - list_.begin();
  const std::optional<std::uint64_t> steps = steps_to(value, range_);
  if (!steps || std::ranges::binary_search(gaps_, *steps)) return std::nullopt;
  return *steps -
         static_cast<std::uint64_t>(std::ranges::lower_bound(gaps_, *steps) - gaps_.begin());
}

std::vector<std::uint64_t> Axis::simpler_than(std::uint64_t index) const {
  std::vector<std::uint64_t> order(list_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::uint64_t i) { return std::pair(complexity_of(list_[i]), i); });
  const std::uint64_t rank =
      is_range() ? index
                 : static_cast<std::uint64_t>(std::ranges::find(order, index) - order.begin());

  std::vector<std::uint64_t> simpler;
  for (std::uint64_t back = rank; back > 0; back = back > kFewValues ? back / 2 : back - 1)
    simpler.push_back(is_range() ? rank - back : order[rank - back]);
  return simpler;
}

std::optional<std::uint64_t> Space::count() const {
  std::uint64_t product = 1;
  for (const Axis& axis : axes)
    if (__builtin_mul_overflow(product, axis.size(), &product)) return std::nullopt;
  return product;
}

std::string Space::count_text() const {
  if (const auto exact = count()) return finding::counted(*exact, "config");
  long double product = 1;
  for (const Axis& axis : axes) product *= static_cast<long double>(axis.size());
  return fmt::format("about {:.1e} configs", product);
}

Config Space::config_at(const Point& point) const {
  Config config;
  for (std::size_t i = 0; i < axes.size(); ++i) config.set(axes[i].name(), axes[i][point[i]]);
  return config;
}

std::optional<Point> Space::point_of(const Config& config) const {
  if (config.entries().size() != axes.size()) return std::nullopt;
  Point point;
  for (const Axis& axis : axes) {
    const Value* value = config.find(axis.name());
    const auto index = value != nullptr ? axis.index_of(*value) : std::nullopt;
    if (!index) return std::nullopt;
    point.push_back(*index);
  }
  return point;
}

Point Space::point_numbered(std::uint64_t number) const {
  Point point(axes.size());
  for (std::size_t i = axes.size(); i-- > 0; number /= axes[i].size())
    point[i] = number % axes[i].size();
  return point;
}

std::vector<std::string> Space::names() const {
  std::vector<std::string> names;
  names.reserve(axes.size());
  for (const Axis& axis : axes) names.push_back(axis.name());
  return names;
}

const Axis* Space::find(std::string_view name) const {
  const auto found = std::ranges::find(axes, name, &Axis::name);
  return found == axes.end() ? nullptr : &*found;
}

void Space::put(Axis axis) {
  const auto found = std::ranges::find(axes, axis.name(), &Axis::name);
  if (found == axes.end())
    axes.insert(axes.begin(), std::move(axis));
  else
    *found = std::move(axis);
}

}  // namespace wavecheck::fuzz
