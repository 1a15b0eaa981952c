#include "model/wave/alu/wide_function.hpp"

#include <algorithm>

#include "model/wave/alu/marks/float_element.hpp"
#include "model/wave/state/origins.hpp"

namespace wavecheck::wave {
namespace {

struct Call : WideOperands {
  std::shared_ptr<const WideFunction> function;
  bool overlaps;  // the result and a source

  [[nodiscard]] WideFunction::Inputs values(Wave& wave) const {
    WideFunction::Inputs rows{};
    for (std::size_t i = 0; i < rows.size(); ++i)
      if (sources[i].count != 0) rows[i] = wave.row(sources[i].first);
    return rows;
  }
};

// `results` have yet to be written to the registers.
[[gnu::noinline]] void mark_converted(Wave& wave, const Step* step, const u32* results) {
  const auto& call = step->payload<Call>();
  const auto& [from, to, routes, scale] = *call.floats;
  FloatMarks& floats = wave.shadow->floats;
  std::vector<MarkRow> marks(call.result.count);
  u32 written_bytes = 0;  // of the first row
  for (const auto [source, from_bit, to_bit] : routes) {
    const Row row = call.sources[source].first;
    const std::array<FloatPlace, 2> operands{
        {{&from, wave.row(row), row, from_bit},
         {&codes_of(Type::f32), wave.row(scale.first), scale.first, 0}}};
    const FloatElement element{FloatElement::Operation::converts,
                               {&to, results, call.result.first, to_bit},
                               std::span(operands).first(1 + scale.count)};
    element.mark(wave, step, wave.exec(), marks);
    written_bytes |= (2U << element.result.top_byte()) - (1U << to_bit % 32 / 8);
  }
  for_each_lane(call.keeps_bits ? floats.lanes(call.result.first) : 0, [&](u32 lane) {
    const Mark kept = floats.at(call.result.first, lane);
    marks[0].add(lane, kept.moved_to(kept.bytes & ~written_bytes));
  });
  for (u32 i = 0; i < call.result.count; ++i)
    floats.set(call.result.first + i, wave.exec(), marks[i]);
}

void follow_floats(Wave& wave, const Step* step, const u32* results) {
  const auto& call = step->payload<Call>();
  FloatMarks& floats = wave.shadow->floats;
  LaneMask lanes = call.keeps_bits ? floats.lanes(call.result.first) : 0;
  for (u32 i = 0; i < call.result.count; ++i)
    lanes |= lanes_passing(wave, results + i * kMaxLanes, call.floats->to.invalid);
  if ((lanes & wave.exec()) != 0)
    mark_converted(wave, step, results);
  else
    floats.clear(call.result.first, call.result.count, wave.exec());
}

const Step* run_wide(Wave& wave, const Step* step) {
  const auto& call = step->payload<Call>();
  u32* const dst = wave.row(call.result.first);
  if (!call.overlaps && wave.exec() == wave.all_lanes) {
    call.function->compute(call.values(wave), dst, wave.lane_count);
    if (call.floats) follow_floats(wave, step, dst);
    return step + 1;
  }
  alignas(64) u32 staged[kMostWideRows * kMaxLanes];
  const u32 words = call.result.count * kMaxLanes;
  std::copy_n(dst, words, staged);
  call.function->compute(call.values(wave), staged, wave.lane_count);
  if (call.floats) follow_floats(wave, step, staged);
  for (u32 row = 0; row < words; row += kMaxLanes)
    for_all_lanes(wave.lane_count, wave.exec(), [&](std::size_t lane, u32 on) {
      dst[row + lane] = (staged[row + lane] & on) | (dst[row + lane] & ~on);
    });
  return step + 1;
}

const Step* track_wide(Wave& wave, const Step* step) {
  const auto& call = step[1].payload<Call>();
  Shadow& shadow = *wave.shadow;
  if (!call.floats) shadow.floats.clear(call.result.first, call.result.count, wave.exec());
  LaneMask tainted = call.keeps_bits ? shadow.tainted(call.result.first, call.result.count) : 0;
  for (const RowRange source : call.sources) tainted |= shadow.tainted(source.first, source.count);
  const LaneMask read = call.crosses_lanes ? wave.all_lanes : wave.exec();
  if ((tainted & read) == 0) {
    shadow.define(call.result.first, call.result.count, wave.exec());
    return step + 1;
  }
  std::array in{ShadowRows(shadow, call.sources[0]), ShadowRows(shadow, call.sources[1]),
                ShadowRows(shadow, call.sources[2]), ShadowRows(shadow, call.sources[3])};
  ShadowRows result(shadow, call.result);
  call.function->spread_undefined(call.values(wave),
                                  {in[0].data(), in[1].data(), in[2].data(), in[3].data()},
                                  result.data(), wave.lane_count);
  result.store(shadow, wave.exec(), origin_of_result(wave, step, call.sources, call.result, read));
  return step + 1;
}

}  // namespace

ShadowRows::ShadowRows(const Shadow& shadow, RowRange range)
    : first_(range.first), rows_(range.count) {
  for (u32 row = 0; row < range.count; ++row)
    for_each_lane(shadow.tainted(static_cast<Row>(first_ + row)),
                  [&](u32 lane) { rows_[row].lanes[lane] = shadow.bits(first_ + row, lane); });
}

void ShadowRows::store(Shadow& shadow, LaneMask lanes, memory::Origin origin) const {
  shadow.define(first_, static_cast<u32>(rows_.size()), lanes);
  for (u32 row = 0; row < rows_.size(); ++row)
    for_each_lane(lanes, [&](u32 lane) {
      if (const u32 bits = rows_[row].lanes[lane])
        shadow.set_bits(first_ + row, lane, bits, origin);
    });
}

memory::Origin origin_of_result(const Wave& wave, const Step* step,
                                std::span<const RowRange> sources, RowRange result,
                                LaneMask lanes) {
  memory::Origin origin = memory::kOwnMemory;
  for (const auto [first, count] : sources)
    origin = std::max(origin, wave.shadow->origin_in(first, count, lanes));
  return origin != memory::kOwnMemory ? computed_from(wave, step, origin)
                                      : wave.shadow->origin_in(result.first, result.count, lanes);
}

void compute_wide(Lowering& lowering, std::shared_ptr<const WideFunction> function,
                  const WideOperands& operands) {
  if (lowering.mode().indexes_registers()) not_modelled("this instruction on indexed registers");
  const RowRange result = operands.result;
  const bool overlaps = std::ranges::any_of(operands.sources, [&](RowRange source) {
    return source.first < result.first + result.count && result.first < source.first + source.count;
  });
  if (operands.crosses_lanes) lowering.effects().crossing = LaneCrossing::permute;
  lowering.track({.run = track_wide});
  lowering.emit(
      {.run = run_wide, .data = lowering.keep(Call{operands, std::move(function), overlaps})});
}

}  // namespace wavecheck::wave
