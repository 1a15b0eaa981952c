#include "model/wave/alu/marks/product_marks.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>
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
  u32* operator[](u32 row) { return rows_[row].lanes.data(); }

 private:
  struct alignas(64) Lanes {
    std::array<u32, kMaxLanes> lanes;
  };

  std::vector<Lanes> rows_;
};

// Calls visit(row) for the rows that hold the floats' top bits, counted from the first.
template <class Visit>
void for_each_row(const FloatRows& operand, Visit visit) {
  const u32 stride = operand.codes.format.bits == 64 ? 2 : 1;
  for (u32 row = stride - 1; row < operand.rows.count; row += stride) visit(row);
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
    for_each_unmarked([&](u32 row, u32 lane) { give_birth(row, lane, ~0U, 0); });
    for (u32 row = 0; row < result_.rows.count; ++row)
      floats_.set(result_.rows.first + row, wave_.all_lanes, marks_[row]);
  }

 private:
  // The elements of the result that depend on some floats of the sources. `choose(codes, row,
  // tops)` names those of one row, by setting their bits in `tops`.
  template <class Choose>
  [[nodiscard]] Flags reached_by(Choose choose) const {
    std::vector<Flags> flags;
    std::vector<u32*> rows;
    flags.reserve(sources_.size());
    u32 chosen = 0;
    for (const FloatRows& source : sources_) {
      Flags& its = flags.emplace_back(source.rows.count);
      const int top_bit = std::min(source.codes.format.bits, 32) - 1;
      for_each_row(source, [&](u32 row) {
        u32* const words = its[row];
        choose(source.codes, static_cast<Row>(source.rows.first + row), words);
        // The difference sets all bits of each chosen float.
        for (u32 lane = 0; lane < kMaxLanes; ++lane) {
          chosen |= words[lane];
          words[lane] = (words[lane] << 1) - (words[lane] >> top_bit);
        }
      });
      rows.push_back(its.data());
    }
    Flags reached(result_.rows.count);
    if (chosen != 0) spread_(rows, reached.data());
    return reached;
  }

  [[nodiscard]] Flags reached_by_passing(FloatTest FloatCodes::* which) const {
    return reached_by([&](const FloatCodes& codes, Row row, u32* tops) {
      for_all_lanes(wave_.lane_count, [tops, test = codes.*which, words = wave_.row(row)](
                                          std::size_t lane) { tops[lane] = test(words[lane]); });
    });
  }

  // By the NaNs of one birth, or by its infinities.
  [[nodiscard]] Flags reached_by_birth(memory::Birth birth, bool are_nans) const {
    return reached_by([&](const FloatCodes& codes, Row row, u32* tops) {
      for_each_lane(floats_.lanes(row), [&](u32 lane) {
        const Mark mark = floats_.at(row, lane);
        if (mark.birth != birth) return;
        const u32 word = wave_.row(row)[lane], nans = codes.nan(word);
        tops[lane] = (are_nans ? nans : codes.invalid(word) & ~nans) & top_bits_of(mark);
      });
    });
  }

  // A 16-bit result may leave half of each register as it was.
  [[nodiscard]] Flags written_elements() const {
    if (result_.codes.format.bits == 16)
      return reached_by([&](const FloatCodes& codes, Row, u32* tops) {
        std::fill_n(tops, wave_.lane_count, codes.invalid.tops);
      });
    Flags all(result_.rows.count);
    for (u32 row = 0; row < result_.rows.count; ++row) std::fill_n(all[row], kMaxLanes, ~0U);
    return all;
  }

  [[nodiscard]] u32 value_at(u32 row, u32 lane) const { return values_[row * kMaxLanes + lane]; }

  // Tells the invalid results that are made here from those that are passed on.
  void sort_results() {
    Flags by_nan = reached_by_passing(&FloatCodes::nan), written = written_elements();
    for_each_row(result_, [&](u32 row) {
      u32 *const made = made_[row], *const passed = passed_[row];
      const u32 *const from_nan = by_nan[row], *const from_invalid = by_invalid_[row];
      const u32 *const own = written[row], *const values = values_ + row * kMaxLanes;
      for_all_lanes(wave_.lane_count, [=, codes = result_.codes](std::size_t lane) {
        const u32 invalid = codes.invalid(values[lane]) & own[lane];
        made[lane] = invalid & (~from_invalid[lane] | (codes.nan(values[lane]) & ~from_nan[lane]));
        passed[lane] = invalid & ~made[lane];
      });

      const u32 at = result_.rows.first + row;
      for_each_lane(wave_.shadow->tainted(at) & wave_.all_lanes, [&](u32 lane) {
        const u32 defined = ~wave_.shadow->bits(at, lane);
        made[lane] &= defined;
        passed[lane] &= defined;
      });
      for_each_lane(floats_.lanes(at), [&](u32 lane) {
        const Mark old = floats_.at(at, lane);
        add(row, lane, top_bits_of(old) & ~own[lane], old.birth);
      });
    });
  }

  // Calls visit(row, lane) for each word of the result that has an invalid float without a mark.
  template <class Visit>
  void for_each_unmarked(Visit visit) {
    for_each_row(result_, [&](u32 row) {
      const u32 *const made = made_[row], *const passed = passed_[row];
      for (u32 lane = 0; lane < wave_.lane_count; ++lane)
        if ((made[lane] | passed[lane]) != 0) visit(row, lane);
    });
  }

  [[nodiscard]] std::set<memory::Birth> births_of_sources() const {
    std::set<memory::Birth> births;
    memory::Birth last = 0;  // neighbours mostly share theirs
    for (const FloatRows& source : sources_)
      for (u32 row = source.rows.first; row < source.rows.first + source.rows.count; ++row)
        for_each_lane(floats_.lanes(row), [&](u32 lane) {
          const memory::Birth birth = floats_.at(row, lane).birth;
          if (births.empty() || birth != last) births.insert(birth);
          last = birth;
        });
    return births;
  }

  void pass_on(memory::Birth birth) {
    Flags by_nan = reached_by_birth(birth, true), by_infinity = reached_by_birth(birth, false);
    for_each_unmarked([&](u32 row, u32 lane) {
      const u32 nan = result_.codes.nan(value_at(row, lane));
      const u32 taken =
          passed_[row][lane] & ((nan & by_nan[row][lane]) | (~nan & by_infinity[row][lane]));
      passed_[row][lane] &= ~taken;
      add(row, lane, taken, birth);
      give_birth(row, lane, by_infinity[row][lane], birth);
    });
  }

  // To those of the made floats that are among `chosen`.
  void give_birth(u32 row, u32 lane, u32 chosen, memory::Birth infinity) {
    const u32 word = value_at(row, lane);
    for_each_lane(made_[row][lane] & chosen, [&](u32 top) {
      const bool is_nan = has_lane(result_.codes.nan(word), top);
      const bool is_negative = !is_nan && has_lane(word, top);
      const Cause cause =
          has_lane(by_invalid_[row][lane], top) ? Cause::invalid_sum_of_products : Cause::overflow;
      if (const Fault fault{cause, is_nan, is_negative, infinity}; last_fault_ != fault) {
        const double value = is_nan ? NAN : is_negative ? -HUGE_VAL : HUGE_VAL;
        last_fault_ = fault;
        last_birth_ =
            record_birth(wave_, step_, {cause, value, result_.codes.format.name, {}, infinity});
      }
      add(row, lane, 1U << top, last_birth_);
    });
    made_[row][lane] &= ~chosen;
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
  Flags by_invalid_ = reached_by_passing(&FloatCodes::invalid);
  // Most elements fail in the same way as the last one, and then share its record.
  using Fault = std::tuple<Cause, bool, bool, memory::Birth>;
  std::optional<Fault> last_fault_;
  memory::Birth last_birth_ = 0;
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
