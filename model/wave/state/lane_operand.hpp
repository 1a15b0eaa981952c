// One lane's operand of one or two dwords, for code that goes lane by lane.
#pragma once

#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

inline u64 lane_value(Wave& wave, Row row, u32 lane, u32 dwords) {
  const u32* values = wave.row(row) + lane;
  return values[0] | (dwords == 2 ? u64{values[kMaxLanes]} << 32 : 0);
}

}  // namespace wavecheck::wave
