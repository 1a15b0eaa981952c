#include "reference/format.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>

namespace wavecheck::reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

struct Format::Table {
  double smallest, largest;
  int steps_per_doubling;
  bool has_infinity, has_minus_zero, saturates;
};

Format::Format(const Table& table)
    : kind_(Kind::table),
      largest_(table.largest),
      magnitudes_{0},
      has_infinity_(table.has_infinity),
      has_minus_zero_(table.has_minus_zero),
      saturates_(table.saturates) {
  for (double step = table.smallest; magnitudes_.back() <= largest_;) {
    if (magnitudes_.back() == 2 * step * table.steps_per_doubling) step *= 2;
    magnitudes_.push_back(magnitudes_.back() + step);
  }
}

const Format& Format::named(std::string_view name) {
  static const std::map<std::string_view, Format> formats{
      {"fp64", {Kind::fp64, 0}},
      {"fp32", {Kind::fp32, 0}},
      {"int32", {Kind::integer, 2147483647}},
      {"int8", {Kind::integer, 127}},
      {"fp16", Format({0x1p-24, 65504, 1024, true, true, false})},
      {"bf16", Format({0x1p-133, 0x1.fep127, 128, true, true, false})},
      {"fp8_ocp", Format({0x1p-9, 448, 8, false, true, true})},
      {"bf8_ocp", Format({0x1p-16, 57344, 4, true, true, true})},
      {"fp8_fnuz", Format({0x1p-10, 240, 8, false, false, true})},
      {"bf8_fnuz", Format({0x1p-17, 57344, 4, false, false, true})}};
  const auto found = formats.find(name);
  if (found == formats.end())
    throw std::invalid_argument("the reference has no format '" + std::string(name) + "'");
  return found->second;
}

double Format::round_magnitude(double magnitude, Rounding rounding) const {
  if (std::isinf(magnitude)) return has_infinity_ ? kInfinity : std::nan("");
  auto choice = std::ranges::upper_bound(magnitudes_, magnitude) - 1;
  if (rounding == Rounding::nearest_even && choice + 1 != magnitudes_.end()) {
    const double middle = (choice[0] + choice[1]) / 2;
    const bool is_odd = (choice - magnitudes_.begin()) % 2 != 0;
    if (magnitude > middle || (magnitude == middle && is_odd)) ++choice;
  }
  if (*choice <= largest_) return *choice;
  return saturates_ || rounding == Rounding::toward_zero ? largest_ : kInfinity;
}

double Format::round(double value, Rounding rounding) const {
  if (kind_ == Kind::integer)
    return std::isnan(value) ? 0 : std::clamp(std::trunc(value), lowest(), highest()) + 0.0;
  if (kind_ == Kind::fp64 || std::isnan(value)) return value;
  if (kind_ == Kind::fp32) return static_cast<float>(value);
  const double magnitude = round_magnitude(std::fabs(value), rounding);
  return magnitude == 0 && !has_minus_zero_ ? 0 : std::copysign(magnitude, value);
}

double Format::highest() const {
  return kind_ == Kind::integer || !has_infinity_ ? largest_ : kInfinity;
}

double Format::lowest() const { return -highest() - (kind_ == Kind::integer ? 1 : 0); }

}  // namespace wavecheck::reference
