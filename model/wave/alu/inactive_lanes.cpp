#include "model/wave/alu/inactive_lanes.hpp"

#include "model/wave/alu/marks/function_marks.hpp"
#include "model/wave/state/chain.hpp"
#include "model/wave/state/lane_operand.hpp"
#include "model/wave/state/origins.hpp"
#include "model/wave/state/wave_values.hpp"

namespace wavecheck::wave {
namespace {

// The destination is `dst`, of `carry` rows. `src[0]` is the other source of an instruction that
// has two, and the constants are the lanes that DPP's masks enable and the bits that it writes.
const Step* taint_unwritten(Wave& wave, const Step* step) {
  Shadow& shadow = *wave.shadow;
  // An active lane that DPP disables keeps its value on purpose.
  for (u32 i = 0; i < step->carry; ++i) shadow.count_as_written(step->dst + i, wave.exec());
  if (wave.exec() == wave.all_lanes || step->data == nullptr) return step + 1;
  const TaintedLanes readers =
      readers_of(wave, step, step->payload<LanePattern>(), wave.all_lanes & ~wave.exec());
  for_each_lane(readers.lanes & step->constant[0], [&](u32 lane) {
    // Compilers fold a move with an identity into the operation: the lane keeps its other source.
    if (step->src[0] != kZeroRow && lane_value(wave, step->dst, lane, step->carry) ==
                                        lane_value(wave, step->src[0], lane, step->carry))
      return;
    for (u32 row = step->dst; row < u32{step->dst} + step->carry; ++row) {
      Taint taint{static_cast<u32>(step->constant[1]), readers.taint.origin};
      if ((shadow.bits(row, lane) & taint.bits) != 0) taint.origin ^= memory::kFallback;
      shadow.set(row, lane_bit(lane), taint);
    }
  });
  return step + 1;
}

}  // namespace

TaintedLanes readers_of(Wave& wave, const Step* step, const LanePattern& wanted,
                        LaneMask unreadable) {
  LaneMask lanes = 0;
  for_each_lane(wave.exec(), [&](u32 lane) {
    lanes |= LaneMask{wanted[lane] != kNoLane && has_lane(unreadable, wanted[lane])} << lane;
  });
  if (lanes == 0) return {};
  memory::Origin origin = read_inactive_lane(wave, step, wanted[first_lane(lanes)]);
  // A shuffle through LDS has no say in what it gets instead.
  if (step->operation->effects.crossing != LaneCrossing::among_active) origin |= memory::kFallback;
  return {lanes, {~0U, origin}};
}

void track_lanes_left_unwritten(Lowering& lowering, const LanePattern* pattern, LaneMask enabled) {
  using Half = isa::Operand::Half;
  const isa::Operand& result = lowering.operand(0);
  if (!lowering.needs().inactive_lanes || !result.is_vector()) return;
  const isa::Operand& last = lowering.operand(lowering.operand_count() - 1);
  const bool has_other = lowering.operand_count() > 2 && last.is_vector();
  const u32 bits = result.half == Half::unnamed ? ~0U
                   : result.half == Half::low   ? 0xffffU
                                                : 0xffff0000U;
  lowering.track({.run = kChained<taint_unwritten>,
                  .dst = row_of(result.kind, result.index),
                  .carry = result.count,
                  .src = {has_other ? row_of(last.kind, last.index) : kZeroRow},
                  .constant = {enabled, bits},
                  .data = pattern});
}

bool take_unchanged(Wave& wave, const Function& function, const Step& step, u32 tainted,
                    LaneMask& lanes) {
  const bool has_two = function.sources[2] == Type::none || function.sources[2] == Type::flag;
  if (!has_two || function.spread.controls != 0 || (tainted != 1 && tainted != 2)) return false;
  const u32 other = tainted == 1 ? 1 : 0;
  if (bits_of(function.sources[other]) != bits_of(function.result)) return false;

  try_step(wave, step, kStagingRows);
  const u32 dwords = dwords_of(function.result);
  LaneMask unchanged = 0;
  for_each_lane(lanes, [&](u32 lane) {
    const u64 difference = lane_value(wave, kStagingRows, lane, dwords) ^
                           lane_value(wave, step.src[other], lane, dwords);
    unchanged |= LaneMask{(difference & all_bits_of(function.result)) == 0} << lane;
  });
  const bool first_is_unchanged = has_lane(unchanged, first_lane(lanes));
  lanes &= first_is_unchanged ? unchanged : ~unchanged;
  return first_is_unchanged;
}

}  // namespace wavecheck::wave
