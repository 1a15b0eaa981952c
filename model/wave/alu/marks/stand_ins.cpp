#include "model/wave/alu/marks/stand_ins.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <ranges>
#include <span>
#include <utility>

#include "model/wave/alu/marks/float_codes.hpp"
#include "model/wave/interface/observer.hpp"
#include "model/wave/state/shadow.hpp"

namespace wavecheck::wave {
namespace {

constexpr std::size_t kMostTests = 32;
constexpr u32 kMostInstructionsApart = 1024;

constexpr u32 quiet_nan_of(const number::Format& format) {
  const int ones = format.exponent_bits + 1;
  return ((1U << ones) - 1) << (std::min(format.bits, 32) - 1 - ones);
}

using Scalars = std::bitset<isa::scalar::kCount>;

// EXEC is left out, since nearly every condition is combined with it.
Scalars set_of(std::span<const RegisterRange> ranges) {
  Scalars set;
  for (const RegisterRange range : ranges)
    if (range.file == isa::Operand::Kind::scalar && range.first != kExec)
      set |= Scalars((u64{1} << range.count) - 1) << range.first;
  return set;
}

// Whether the select's condition comes from the comparison, perhaps through scalar instructions
// that combine it with others.
bool decides(const Operation& comparison, const Operation& select) {
  Scalars conditions = set_of(comparison.writes);
  const Operation* at = comparison.next;
  for (u32 left = kMostInstructionsApart; at != nullptr && left != 0; at = at->next, --left) {
    const bool reads_one = (conditions & set_of(at->reads)).any();
    if (at == &select || conditions.none()) return reads_one;
    conditions &= ~set_of(at->writes);
    if (reads_one && at->effects.unit == Unit::scalar) conditions |= set_of(at->writes);
  }
  return false;
}

// The top bytes of the NaNs that stand for a tested one. That is the quiet NaN of its own format,
// or any of bf16 where a conversion drops the marked bytes of the float that it has rounded.
u32 stand_in_bytes(const NanTest& test, u32 chosen, u32 dropped_bytes) {
  const auto sign = static_cast<u32>(std::bit_width(test.quiet_nan));
  if ((chosen & ~(1U << sign)) == test.quiet_nan) return 1U << sign / 8;
  if (test.quiet_nan != quiet_nan_of(number::kFp32)) return 0;
  constexpr FloatTest kIsNan = FloatCodes(number::kBf16).nan;
  const u32 nans = kIsNan(chosen);
  return dropped_bytes & ((nans >> 14 & 2) | (nans >> 28 & 8));
}

}  // namespace

void note_nan_test(Wave& wave, const Function& function, const Step& step) {
  FloatMarks& floats = wave.shadow->floats;
  std::vector<NanTest>& tests = floats.nan_tests();
  std::erase_if(tests, [&](const NanTest& test) { return test.comparison == step.operation; });
  const Type type = function.sources[0];
  const FloatCodes& codes = codes_of(type);
  if (!codes.format.has_nan()) return;

  NanTest test{step.operation, quiet_nan_of(codes.format)};
  const auto top_byte = static_cast<u32>(std::bit_width(test.quiet_nan) / 8);
  for (u32 i = 0; i < 2 && function.sources[i] == type; ++i) {
    const auto row = static_cast<Row>(step.src[i] + dwords_of(type) - 1);
    for_each_lane(floats.lanes(row) & wave.exec(), [&](u32 lane) {
      const Mark mark = floats.at(row, lane);
      if (mark.is_on(top_byte) && codes.nan(wave.row(row)[lane]) != 0) test.nans.add(lane, mark);
    });
  }
  if (test.nans.lanes() == 0) return;
  // A scalar comparison has run in one lane, and speaks for all.
  if (step.operation->effects.unit == Unit::scalar) {
    const Mark mark = test.nans.at(first_lane(test.nans.lanes()));
    for_each_lane(wave.all_lanes, [&](u32 lane) { test.nans.add(lane, mark); });
  }
  if (tests.size() == kMostTests) tests.erase(tests.begin());
  tests.push_back(test);
}

void follow_stand_ins(Wave& wave, const Step& step, const u32* chosen, MarkRow& marks) {
  FloatMarks& floats = wave.shadow->floats;
  // exp() gives a constant infinity where its own arithmetic has overflowed to one.
  for (const Row source : {step.src[0], step.src[1]})
    for_each_lane(floats.lanes(source) & wave.exec() & ~marks.lanes(), [&](u32 lane) {
      const Mark mark = floats.at(source, lane);
      if (mark.overflowed && chosen[lane] == wave.row(source)[lane]) marks.add(lane, mark);
    });

  // Tests stay listed long after their selects, so most selects meet many and concern none.
  LaneMask nans = 0;
  u32 format = 0;  // the quiet NaN for which `nans` holds
  for (const NanTest& test : floats.nan_tests() | std::views::reverse) {
    if (std::exchange(format, test.quiet_nan) != test.quiet_nan) {
      nans = 0;
      for_each_lane(wave.exec() & ~marks.lanes(), [&](u32 lane) {
        if (stand_in_bytes(test, chosen[lane], ~0U) != 0) nans |= lane_bit(lane);
      });
    }
    MarkRow found;
    for_each_lane(test.nans.lanes() & nans & ~marks.lanes(), [&](u32 lane) {
      const u32 dropped = floats.at(step.src[0], lane).bytes | floats.at(step.src[1], lane).bytes;
      found.add(lane, test.nans.at(lane).moved_to(stand_in_bytes(test, chosen[lane], dropped)));
    });
    if (found.lanes() != 0 && decides(*test.comparison, *step.operation))
      for_each_lane(found.lanes(), [&](u32 lane) { marks.add(lane, found.at(lane)); });
  }
}

Mark scalar_stand_in(Wave& wave, const Step& step, u32 dword, u32 chosen) {
  FloatMarks& floats = wave.shadow->floats;
  const u32 dropped =
      floats.scalar(step.src[0] + dword).bytes | floats.scalar(step.src[1] + dword).bytes;
  for (const NanTest& test : floats.nan_tests() | std::views::reverse) {
    const u32 bytes = stand_in_bytes(test, chosen, dropped);
    if (bytes != 0 && decides(*test.comparison, *step.operation))
      return test.nans.at(first_lane(test.nans.lanes())).moved_to(bytes);
  }
  return {};
}

}  // namespace wavecheck::wave
