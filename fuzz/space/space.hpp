// A space of configs: every combination of its axes' values. It is never listed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/settings.hpp"

namespace wavecheck::fuzz {

using harness::Config;
using harness::Problem;
using harness::Value;

// A parameter and its values: a list, or a range with some left out.
class Axis {
 public:
  struct Range {
    std::int64_t first = 0;
    std::int64_t step = 1;
    std::uint64_t count = 0;
  };

  // A value that is repeated counts once.
  Axis(std::string name, const std::vector<Value>& values);
  Axis(std::string name, Range range, const std::vector<Value>& excluded);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t size() const { return list_.size() + range_.count - gaps_.size(); }
  [[nodiscard]] Value operator[](std::uint64_t index) const;
  [[nodiscard]] std::optional<std::uint64_t> index_of(const Value& value) const;
  [[nodiscard]] bool is_range() const { return range_.count != 0; }
  [[nodiscard]] std::int64_t step() const { return range_.step; }

  // Some values that are simpler than this one, the simplest first and the nearest last. Lesser
  // numbers are simpler, and false, and words that come earlier.
  [[nodiscard]] std::vector<std::uint64_t> simpler_than(std::uint64_t index) const;

 private:
  std::string name_;
  std::vector<Value> list_;
  Range range_;
  std::vector<std::uint64_t> gaps_;  // the steps of the range that are left out, rising
};

// For each axis, the index of a value.
using Point = std::vector<std::uint64_t>;

struct Space {
  std::vector<Axis> axes;

  // Nothing if there are 2^64 configs or more.
  [[nodiscard]] std::optional<std::uint64_t> count() const;
  // "1,000,000 configs", or "about 3.4e+38 configs".
  [[nodiscard]] std::string count_text() const;

  [[nodiscard]] Config config_at(const Point& point) const;
  // Nothing if the config is not of this space.
  [[nodiscard]] std::optional<Point> point_of(const Config& config) const;
  // Points are numbered with the last axis fastest.
  [[nodiscard]] Point point_numbered(std::uint64_t number) const;

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] const Axis* find(std::string_view name) const;
  // Replaces the axis of that name, or else comes before all others.
  void put(Axis axis);
};

}  // namespace wavecheck::fuzz
