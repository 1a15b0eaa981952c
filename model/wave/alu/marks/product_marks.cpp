#include "model/wave/alu/marks/product_marks.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "model/wave/state/origins.hpp"

namespace wavecheck::wave {
namespace {

using Cause = memory::FloatBirth::Cause;

// A word for each lane of some rows.
class Flags {
 public:
  explicit Flags(u32 rows) : rows_(rows) {}

  u32* data() { return rows_.empty() ? nullptr : rows_[0].lanes.data(); }
  u32& at(u32 row, u32 lane) { return rows_[row].lanes[lane]; }

 private:
  struct alignas(64) Lanes {
    std::array<u32, kMaxLanes> lanes;
  };

  std::vector<Lanes> rows_;
};

// Calls visit(row, lane) for the rows that hold the floats' top bits, counted from the first.
template <class Visit>
void for_each_word(const Wave& wave, const FloatRows& operand, Visit visit) {
  const u32 stride = operand.codes.format.bits == 64 ? 2 : 1;
  for (u32 row = stride - 1; row < operand.rows.count; row += stride)
    for (u32 lane = 0; lane < wave.lane_count; ++lane) visit(row, lane);
}

// The top bit of each marked byte.
u32 top_bits_of(Mark mark) {
  u32 bits = 0;
  for_each_lane(mark.bytes, [&](u32 byte) { bits |= 0x80U << 8 * byte; });
  return bits;
}

// The rule is that of float_element.hpp. All sets of floats are given by their top bits.
class ProductMarker {
 public:
  ProductMarker(Wave& wave, const Step* step, std::span<const FloatRows> sources,
                const FloatRows& result, const u32* values, const SpreadFlags& spread)
      : wave_(wave),
        step_(step),
        floats_(wave.shadow->floats),
        sources_(sources),
        result_(result),
        values_(values),
        spread_(spread),
        marks_(result.rows.count),
        passed_(result.rows.count),
        made_(result.rows.count) {}

  void run() {
    sort_results();
    for (const memory::Birth birth : births_of_sources()) pass_on(birth);
    for_each_word(wave_, result_, [&](u32 row, u32 lane) { give_birth(row, lane, ~0U, 0); });
    for (u32 row = 0; row < result_.rows.count; ++row)
      floats_.set(result_.rows.first + row, wave_.all_lanes, marks_[row]);
  }

 private:
  // The elements of the result that depend on the floats which `choose` gives for each word.
  template <class Choose>
  [[nodiscard]] Flags reached_by(Choose choose) const {
    std::vector<Flags> flags;
    std::vector<u32*> rows;
    flags.reserve(sources_.size());
    for (const FloatRows& source : sources_) {
      Flags& its = flags.emplace_back(source.rows.count);
      const int width = std::min(source.codes.format.bits, 32);
      for_each_word(wave_, source, [&](u32 row, u32 lane) {
        const auto at = static_cast<Row>(source.rows.first + row);
        const u32 tops = choose(source.codes, wave_.row(at)[lane], floats_.at(at, lane));
        its.at(row, lane) = (tops >> (width - 1)) * (~0U >> (32 - width));
      });
      rows.push_back(its.data());
    }
    Flags reached(result_.rows.count);
    spread_(rows, reached.data());
    return reached;
  }

  [[nodiscard]] u32 value_at(u32 row, u32 lane) const { return values_[row * kMaxLanes + lane]; }

  void sort_results() {
    Flags by_nan =
        reached_by([](const FloatCodes& codes, u32 word, Mark) { return codes.nan(word); });
    Flags by_invalid =
        reached_by([](const FloatCodes& codes, u32 word, Mark) { return codes.invalid(word); });
    // A 16-bit result may leave half of each register as it was.
    Flags written =
        reached_by([](const FloatCodes& codes, u32, Mark) { return codes.invalid.tops; });
    for_each_word(wave_, result_, [&](u32 row, u32 lane) {
      const u32 at = result_.rows.first + row;
      const u32 invalid = result_.codes.invalid(value_at(row, lane)) & written.at(row, lane) &
                          ~wave_.shadow->bits(at, lane);
      const u32 nan = result_.codes.nan(value_at(row, lane));
      made_.at(row, lane) = invalid & (~by_invalid.at(row, lane) | (nan & ~by_nan.at(row, lane)));
      passed_.at(row, lane) = invalid & ~made_.at(row, lane);
      from_infinities_.at(row, lane) = by_invalid.at(row, lane);
      const Mark old = floats_.at(at, lane);
      add(row, lane, top_bits_of(old) & ~written.at(row, lane), old.birth);
    });
  }

  [[nodiscard]] std::set<memory::Birth> births_of_sources() const {
    std::set<memory::Birth> births;
    for (const FloatRows& source : sources_)
      for (u32 row = source.rows.first; row < source.rows.first + source.rows.count; ++row)
        for_each_lane(floats_.lanes(row),
                      [&](u32 lane) { births.insert(floats_.at(row, lane).birth); });
    return births;
  }

  void pass_on(memory::Birth birth) {
    const auto of_birth = [birth](Mark mark) {
      return mark.birth == birth ? top_bits_of(mark) : 0;
    };
    Flags by_nan = reached_by([&](const FloatCodes& codes, u32 word, Mark mark) {
      return codes.nan(word) & of_birth(mark);
    });
    Flags by_infinity = reached_by([&](const FloatCodes& codes, u32 word, Mark mark) {
      return codes.invalid(word) & ~codes.nan(word) & of_birth(mark);
    });
    for_each_word(wave_, result_, [&](u32 row, u32 lane) {
      const u32 nan = result_.codes.nan(value_at(row, lane));
      const u32 taken = passed_.at(row, lane) &
                        ((nan & by_nan.at(row, lane)) | (~nan & by_infinity.at(row, lane)));
      passed_.at(row, lane) &= ~taken;
      add(row, lane, taken, birth);
      give_birth(row, lane, by_infinity.at(row, lane), birth);
    });
  }

  // To those of the made floats that are among `chosen`.
  void give_birth(u32 row, u32 lane, u32 chosen, memory::Birth infinity) {
    const u32 word = value_at(row, lane);
    for_each_lane(made_.at(row, lane) & chosen, [&](u32 top) {
      const double value = has_lane(result_.codes.nan(word), top) ? NAN
                           : has_lane(word, top)                  ? -HUGE_VAL
                                                                  : HUGE_VAL;
      const Cause cause = has_lane(from_infinities_.at(row, lane), top)
                              ? Cause::invalid_sum_of_products
                              : Cause::overflow;
      add(row, lane, 1U << top,
          record_birth(wave_, step_, {cause, value, result_.codes.format.name, {}, infinity}));
    });
    made_.at(row, lane) &= ~chosen;
  }

  void add(u32 row, u32 lane, u32 tops, memory::Birth birth) {
    for_each_lane(tops, [&](u32 top) {
      marks_[row].add(lane, {birth, static_cast<u8>(1U << top / 8), false});
    });
  }

  Wave& wave_;
  const Step* step_;
  FloatMarks& floats_;
  std::span<const FloatRows> sources_;
  const FloatRows& result_;
  const u32* values_;
  const SpreadFlags& spread_;
  std::vector<MarkRow> marks_;
  Flags passed_, made_;  // the invalid results that have no mark yet
  Flags from_infinities_{result_.rows.count};
};

}  // namespace

bool has_invalid_floats(const Wave& wave, const FloatRows& result, const u32* values) {
  if (result.codes.format.bits < 64)
    return may_any_pass(wave, values, result.rows.count, result.codes.invalid);
  LaneMask lanes = 0;
  for (u32 row = 1; row < result.rows.count; row += 2)
    lanes |= lanes_passing(wave, values + row * kMaxLanes, result.codes.invalid);
  return lanes != 0;
}

void mark_product(Wave& wave, const Step* step, std::span<const FloatRows> sources,
                  const FloatRows& result, const u32* values, const SpreadFlags& spread) {
  ProductMarker(wave, step, sources, result, values, spread).run();
}

}  // namespace wavecheck::wave
