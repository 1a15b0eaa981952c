#include "model/wave/alu/marks/float_element.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "model/wave/state/origins.hpp"
#include "model/wave/state/shadow.hpp"

namespace wavecheck::wave {
namespace {

using Cause = memory::FloatBirth::Cause;
using Operator = FloatElement::Operation;

struct InvalidLanes {
  LaneMask nan = 0;
  LaneMask infinite = 0;

  [[nodiscard]] LaneMask all() const { return nan | infinite; }
};

InvalidLanes invalid_lanes(const Wave& wave, const FloatPlace& place, LaneMask lanes) {
  const u32* const row = place.values + place.top_dword() * kMaxLanes;
  const u32 top = 1U << place.top_bit() % 32;
  const LaneMask all = lanes & lanes_passing(wave, row, place.codes->invalid.only(top));
  if (all == 0) return {};
  LaneMask nan = all & lanes_passing(wave, row, place.codes->nan.only(top));
  if (place.codes->format.bits == 64)
    for_each_lane(all & ~nan, [&](u32 lane) {
      nan |= LaneMask{static_cast<u32>(place.code(lane)) != 0} << lane;
    });
  return {nan, all & ~nan};
}

Cause cause_of(const FloatElement& element, double result, std::span<const double> operands) {
  const Operator operation = element.operation;
  if (std::ranges::none_of(operands, [](double x) { return std::isinf(x); })) {
    if (operation == Operator::divides && operands[1] == 0)
      return operands[0] == 0 ? Cause::zero_by_zero : Cause::division_by_zero;
    if (element.result.codes->format.bits < element.operands[0].codes->format.bits)
      return Cause::narrowing;
    if (operation == Operator::converts) return Cause::overflow;
    if (std::isnan(result)) return Cause::outside_domain;
    return operands.size() == 1 && operands[0] == 0 ? Cause::pole : Cause::overflow;
  }
  if (operation == Operator::divides) return Cause::infinity_by_infinity;
  if (operation == Operator::sums_products) return Cause::invalid_sum_of_products;
  if (operands.size() == 1) return Cause::outside_domain;
  const bool is_invalid_product = (operands[0] == 0 && std::isinf(operands[1])) ||
                                  (operands[1] == 0 && std::isinf(operands[0]));
  return is_invalid_product ? Cause::zero_times_infinity : Cause::infinities_cancel;
}

// The NaNs and infinities of an element's result, and in those lanes, of its operands.
class Outcome {
 public:
  Outcome(const Wave& wave, const FloatElement& element, LaneMask lanes)
      : wave_(wave), element_(element), result_(invalid_lanes(wave, element.result, lanes)) {
    for (std::size_t i = 0; result_.all() != 0 && i < element.operands.size(); ++i) {
      operands_[i] = invalid_lanes(wave, element.operands[i], result_.all());
      any_operand_.nan |= operands_[i].nan;
      any_operand_.infinite |= operands_[i].infinite;
    }
  }

  [[nodiscard]] LaneMask made() const {
    if (element_.operation == Operator::passes) return 0;
    const LaneMask from_numbers = result_.all() & ~any_operand_.all();
    if (element_.operation == Operator::converts) return from_numbers;
    return from_numbers | (result_.nan & ~any_operand_.nan);
  }

  void pass_marks_on(MarkRow& marks) const {
    LaneMask open = result_.all() & ~made();
    for (std::size_t i = 0; open != 0 && i < element_.operands.size(); ++i) {
      const InvalidLanes& its = operands_[i];
      const LaneMask reaching = element_.operation == Operator::converts
                                    ? its.all()
                                    : (its.nan & result_.nan) | (its.infinite & result_.infinite);
      for_each_lane(open & reaching & marked_lanes(i), [&](u32 lane) {
        const Mark mark = mark_of(i, lane);
        if (!mark || is_given_infinity(lane)) return;
        marks.add(lane, mark.moved_to(1U << element_.result.top_byte()));
        open &= ~lane_bit(lane);
      });
    }
  }

  void mark_births(const Step* step, MarkRow& marks) const {
    const FloatPlace& result = element_.result;
    const u32 row = result.row + result.top_dword();
    LaneMask lanes = made();
    for_each_lane(lanes & wave_.shadow->tainted(row), [&](u32 lane) {
      if ((wave_.shadow->bits(row, lane) >> result.top_bit() % 32 & 1) != 0)
        lanes &= ~lane_bit(lane);
    });
    // Neighbouring lanes mostly fail in the same way, and then share the work of recording it.
    std::optional<u64> last_pattern;
    Mark mark{};
    for_each_lane(lanes, [&](u32 lane) {
      if (const u64 pattern = pattern_of(lane); std::exchange(last_pattern, pattern) != pattern)
        mark = birth_in(step, lane);
      marks.add(lane, mark);
    });
  }

 private:
  [[nodiscard]] LaneMask marked_lanes(std::size_t operand) const {
    const FloatPlace& place = element_.operands[operand];
    return wave_.shadow->floats.lanes(place.row + place.top_dword());
  }

  [[nodiscard]] Mark mark_of(std::size_t operand, u32 lane) const {
    const FloatPlace& place = element_.operands[operand];
    const Mark mark = wave_.shadow->floats.at(place.row + place.top_dword(), lane);
    return mark.is_on(place.top_byte()) && has_lane(operands_[operand].all(), lane) ? mark : Mark{};
  }

  // The result equals an infinite operand that no kernel made, as after adding a mask of -inf.
  [[nodiscard]] bool is_given_infinity(u32 lane) const {
    for (std::size_t i = 0; i < element_.operands.size(); ++i)
      if (has_lane(operands_[i].infinite, lane) && !mark_of(i, lane) &&
          element_.operands[i].code(lane) == element_.result.code(lane))
        return true;
    return false;
  }

  [[nodiscard]] memory::Birth made_infinity(u32 lane) const {
    for (std::size_t i = 0; i < element_.operands.size(); ++i)
      if (const Mark mark = mark_of(i, lane)) return mark.birth;
    return 0;
  }

  // Equal for two lanes whose births have the same record.
  [[nodiscard]] u64 pattern_of(u32 lane) const {
    u64 pattern = made_infinity(lane);
    const auto append = [&](bool fact) { pattern = 2 * pattern + (fact ? 1 : 0); };
    append(has_lane(result_.nan, lane));
    append(element_.result.code(lane) >> (element_.result.codes->format.bits - 1) != 0);
    for (std::size_t i = 0; i < element_.operands.size(); ++i) {
      const FloatPlace& place = element_.operands[i];
      append(has_lane(operands_[i].infinite, lane));
      append(place.code(lane) << (65 - place.codes->format.bits) == 0);
    }
    return pattern;
  }

  [[nodiscard]] Mark birth_in(const Step* step, u32 lane) const {
    const auto value_of = [lane](const FloatPlace& place) {
      return number::decode(place.codes->format, place.code(lane));
    };
    std::array<double, FloatElement::kMostOperands> values{};
    std::ranges::transform(element_.operands, values.begin(), value_of);
    const std::span operands = std::span(values).first(element_.operands.size());
    const double result = value_of(element_.result);
    const Cause cause = cause_of(element_, result, operands);
    const memory::Birth birth = record_birth(
        wave_, step,
        {cause, result, element_.result.codes->format.name, operands, made_infinity(lane)});
    return {birth, static_cast<u8>(1U << element_.result.top_byte()), cause == Cause::overflow};
  }

  const Wave& wave_;
  const FloatElement& element_;
  InvalidLanes result_, any_operand_;
  std::array<InvalidLanes, FloatElement::kMostOperands> operands_;
};

}  // namespace

u64 FloatPlace::code(u32 lane) const {
  const u32* const low = values + bit / 32 * kMaxLanes + lane;
  const u64 pair = low[0] | (top_dword() != bit / 32 ? u64{low[kMaxLanes]} << 32 : 0);
  return pair >> bit % 32 & ~u64{0} >> (64 - codes->format.bits);
}

LaneMask FloatElement::lanes_making(const Wave& wave, LaneMask lanes) const {
  return Outcome(wave, *this, lanes).made();
}

void FloatElement::mark(const Wave& wave, const Step* step, LaneMask lanes,
                        std::span<MarkRow> rows) const {
  const Outcome outcome(wave, *this, lanes);
  outcome.pass_marks_on(rows[result.top_dword()]);
  outcome.mark_births(step, rows[result.top_dword()]);
}

}  // namespace wavecheck::wave
