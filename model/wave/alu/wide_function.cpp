#include "model/wave/alu/wide_function.hpp"

#include <algorithm>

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

const Step* run_wide(Wave& wave, const Step* step) {
  const auto& call = step->payload<Call>();
  u32* const dst = wave.row(call.result.first);
  if (!call.overlaps && wave.exec() == wave.all_lanes) {
    call.function->compute(call.values(wave), dst, wave.lane_count);
    return step + 1;
  }
  alignas(64) u32 staged[kMostWideRows * kMaxLanes];
  const u32 words = call.result.count * kMaxLanes;
  std::copy_n(dst, words, staged);
  call.function->compute(call.values(wave), staged, wave.lane_count);
  for (u32 row = 0; row < words; row += kMaxLanes)
    for_all_lanes(wave.lane_count, wave.exec(), [&](std::size_t lane, u32 on) {
      dst[row + lane] = (staged[row + lane] & on) | (dst[row + lane] & ~on);
    });
  return step + 1;
}

const Step* track_wide(Wave& wave, const Step* step) {
  const auto& call = step[1].payload<Call>();
  Shadow& shadow = *wave.shadow;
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
