#include "model/wave/alu/marks/function_marks.hpp"

#include <algorithm>

#include "model/wave/alu/marks/float_element.hpp"
#include "model/wave/alu/marks/stand_ins.hpp"
#include "model/wave/state/chain.hpp"
#include "model/wave/state/shadow.hpp"

namespace wavecheck::wave {
namespace {

using Floats = Spread::Floats;
using Rule = Spread::Rule;
using Operator = FloatElement::Operation;
using ResultMarks = std::array<MarkRow, 2>;

bool holds_floats(Type type) { return codes_of(type).format.has_nan(); }

u32 element_bits(Type type) { return static_cast<u32>(codes_of(type).format.bits); }

// Calls `visit` with each float of the result, whose values are at `results`.
template <class Visit>
void for_each_element(Wave& wave, const Function& function, const Step& step, const u32* results,
                      Visit visit) {
  const u32 result_bits = element_bits(function.result);
  const bool is_packed = result_bits < bits_of(function.result);
  for (u32 bit = 0; bit < bits_of(function.result); bit += result_bits) {
    std::array<FloatPlace, FloatElement::kMostOperands> operands;
    std::size_t count = 0;
    const auto add = [&](u32 source, u32 first_bit) {
      const Row row = step.src[source];
      operands[count++] = {&codes_of(function.sources[source]), wave.row(row), row, first_bit};
    };
    Operator operation = may_make_invalid_floats(function) ? Operator::computes : Operator::passes;
    if (function.spread.floats == Floats::divides) {
      operation = Operator::divides;
      add(2, 0);
      add(1, 0);
    } else if (function.spread.rule == Rule::halves) {
      add(bit / result_bits, 0);
    } else {
      for (u32 i = 0; i < function.source_count() && function.sources[i] != Type::flag; ++i) {
        const Type type = function.sources[i];
        for (u32 at = 0; at < bits_of(type); at += element_bits(type))
          if (!is_packed || at == bit) add(i, at);
      }
      if (count > function.source_count()) operation = Operator::sums_products;
    }
    visit(FloatElement{operation,
                       {&codes_of(function.result), results, step.dst, bit},
                       std::span(operands).first(count)});
  }
}

bool has_invalid_result(const Wave& wave, const Function& function, const u32* results) {
  // The other half of a 16-bit result is zero.
  const u32* const top_row = results + (dwords_of(function.result) - 1) * kMaxLanes;
  return (lanes_passing(wave, top_row, codes_of(function.result).invalid) & wave.exec()) != 0;
}

void mark_floats(Wave& wave, const Function& function, const Step& step, const u32* results,
                 ResultMarks& marks) {
  for_each_element(wave, function, step, results, [&](const FloatElement& element) {
    element.mark(wave, &step, wave.exec(), marks);
  });
}

void set_marks(Wave& wave, const Function& function, const Step& step, const ResultMarks& marks) {
  for (u32 i = 0; i < dwords_of(function.result); ++i)
    wave.shadow->floats.set(step.dst + i, wave.exec(), marks[i]);
}

// Integer instructions move, mask and round floats too. To see where a marked byte goes, the
// instruction runs a second time with the highest bit of the exponent flipped.
constexpr u32 kExponentBit = 0x40;

bool moves_bytes(const Function& function) {
  const Spread spread = function.spread;
  return function.result != Type::flag &&
         (spread.rule == Rule::bitwise || spread.rule == Rule::carry ||
          spread.floats == Floats::passes);
}

bool selects(const Function& function) {
  return function.sources[2] == Type::flag && function.spread.rule == Rule::bitwise;
}

// The bytes of a result that are the byte `top` but for the sign, and that changed with it.
u32 bytes_copying(u8 top, u32 result, u32 probed) {
  u32 bytes = 0;
  for (u32 i = 0; result != probed && i < 4; ++i) {
    const auto byte = static_cast<u8>(result >> 8 * i);
    if (((result ^ probed) >> 8 * i & kExponentBit) != 0 && ((byte ^ top) & 0x7f) == 0 &&
        may_top_invalid_float(byte))
      bytes |= 1U << i;
  }
  return bytes;
}

void follow_bytes(Wave& wave, const Function& function, const Step& step, Row source,
                  const u32* results, ResultMarks& marks) {
  const FloatMarks& floats = wave.shadow->floats;
  const LaneMask marked = floats.lanes(source) & wave.exec();
  u32 marked_bytes = 0;
  for_each_lane(marked, [&](u32 lane) { marked_bytes |= floats.at(source, lane).bytes; });
  u32* const values = wave.row(source);
  for_each_lane(marked_bytes, [&](u32 byte) {
    const auto flip = [&] {
      for_all_lanes(wave.lane_count,
                    [=](std::size_t lane) { values[lane] ^= kExponentBit << 8 * byte; });
    };
    flip();
    const u32* const probed = try_step(wave, step, kProbeRows);
    flip();
    for_each_lane(marked, [&](u32 lane) {
      const Mark mark = floats.at(source, lane);
      for (u32 i = 0; mark.is_on(byte) && i < dwords_of(function.result); ++i)
        marks[i].add(lane, mark.moved_to(bytes_copying(static_cast<u8>(values[lane] >> 8 * byte),
                                                       results[i * kMaxLanes + lane],
                                                       probed[i * kMaxLanes + lane])));
    });
  });
}

}  // namespace

const u32* try_step(Wave& wave, Step step, Row rows) {
  step.dst = rows;
  step.carry = rows + 2;
  step.masked = false;
  step.run(wave, &step);
  return wave.row(rows);
}

bool may_make_invalid_floats(const Function& function) {
  const Floats floats = function.spread.floats;
  if (!holds_floats(function.result) || floats == Floats::passes || floats == Floats::hides)
    return false;
  if (function.source_count() > 1) return true;
  const Type source = function.sources[0];
  return holds_floats(source) ? element_bits(source) >= element_bits(function.result)
                              : element_bits(function.result) < 32;
}

const Step* compute_and_mark(Wave& wave, const Function& function, const Step& step) {
  const u32* const results = try_step(wave, step, kStagingRows);
  ResultMarks marks;
  if (has_invalid_result(wave, function, results))
    mark_floats(wave, function, step, results, marks);
  set_marks(wave, function, step, marks);
  return wave.merge(wave, &step, dwords_of(function.result));
}

bool has_made_invalid_floats(Wave& wave, const Function& function, const Step& step) {
  const u32* const results = wave.row(step.dst);
  if (!has_invalid_result(wave, function, results)) return false;
  LaneMask lanes = 0;
  for_each_element(wave, function, step, results, [&](const FloatElement& element) {
    lanes |= element.lanes_making(wave, wave.exec());
  });
  return lanes != 0;
}

void follow_lane_marks(Wave& wave, const Function& function, const Step& step) {
  FloatMarks& floats = wave.shadow->floats;
  LaneMask marked = 0;
  for (u32 i = 0; i < function.source_count(); ++i)
    if (function.sources[i] != Type::flag)
      marked |= floats.lanes(step.src[i], dwords_of(function.sources[i])) & wave.exec();

  ResultMarks marks;
  if (function.result == Type::flag) {
    note_nan_test(wave, function, step);
  } else if (marked != 0 && holds_floats(function.result)) {
    if (function.spread.floats != Floats::hides)
      mark_floats(wave, function, step, try_step(wave, step, kStagingRows), marks);
  } else if (moves_bytes(function) &&
             (marked != 0 || (selects(function) && !floats.nan_tests().empty()))) {
    const u32* const results = try_step(wave, step, kStagingRows);
    for (u32 i = 0; i < function.source_count() && function.sources[i] != Type::flag; ++i)
      for (u32 dword = 0; dword < dwords_of(function.sources[i]); ++dword)
        follow_bytes(wave, function, step, static_cast<Row>(step.src[i] + dword), results, marks);
    if (selects(function)) follow_stand_ins(wave, step, results, marks[0]);
  }
  set_marks(wave, function, step, marks);
}

void follow_scalar_marks(Wave& wave, const Function& function, const Step& step) {
  FloatMarks& floats = wave.shadow->floats;
  const auto evaluate = [&] {
    std::array steps{step, kLastStep};
    steps[0].dst = kProbeSlots;
    steps[0].carry = kProbeSlots + 2;
    run_steps(wave, steps.data());
    return wave.scalar<std::array<u32, 2>>(kProbeSlots);
  };
  std::array<Mark, 2> marks{};
  for (u32 i = 0; moves_bytes(function) && i < function.source_count(); ++i)
    for (u32 slot = step.src[i]; slot < step.src[i] + dwords_of(function.sources[i]); ++slot)
      for_each_lane(floats.scalar(slot).bytes, [&](u32 byte) {
        const u32 value = wave.slots[slot];
        wave.slots[slot] ^= kExponentBit << 8 * byte;
        const auto probed = evaluate();
        wave.slots[slot] = value;
        const auto result = evaluate();
        for (u32 dword = 0; dword < marks.size(); ++dword)
          marks[dword].add(floats.scalar(slot).moved_to(
              bytes_copying(static_cast<u8>(value >> 8 * byte), result[dword], probed[dword])));
      });
  if (selects(function) && !floats.nan_tests().empty()) {
    const u32 top = dwords_of(function.result) - 1;
    marks[top].add(scalar_stand_in(wave, step, top, evaluate()[top]));
  }
  for (u32 dword = 0; dword < dwords_of(function.result); ++dword)
    floats.set_scalar(step.dst + dword, marks[dword]);
}

}  // namespace wavecheck::wave
