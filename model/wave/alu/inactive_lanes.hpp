// Values that are taken from inactive lanes. They count as undefined, with an origin of their own.
#pragma once

#include "model/wave/alu/permute.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// The inactive lanes of a row that hold no value meant for an instruction that ignores EXEC. The
// others were written when the row last was: before a branch, in whole-wave mode or by v_writelane.
inline LaneMask left_over_lanes(const Wave& wave, Row row) {
  return wave.all_lanes & ~wave.exec() & ~wave.shadow->last_written(row);
}

struct TaintedLanes {
  LaneMask lanes = 0;
  Taint taint{};
};

// The active lanes that `wanted` routes to one of `unreadable`, and the taint of what they get.
TaintedLanes readers_of(Wave& wave, const Step* step, const LanePattern& wanted,
                        LaneMask unreadable);

// Emits the tracking of the lanes that DPP has disabled: those outside `enabled`, and with
// `pattern`, those that it routes to an inactive lane. EXEC must be the instruction's own again.
void track_lanes_left_unwritten(Lowering& lowering, const LanePattern* pattern, LaneMask enabled);

// Reductions give DPP an identity to fall back on, such as zero for a sum. So a fallback does not
// count if the step, of two sources, gives the other one as its result. Says whether that is so in
// the first of `lanes`, and narrows them to those that agree. Bit i of `tainted` is for source i.
bool take_unchanged(Wave& wave, const Function& function, const Step& step, u32 tainted,
                    LaneMask& lanes);

}  // namespace wavecheck::wave
