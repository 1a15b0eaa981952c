// Steps that move values between lanes or between registers, and their definedness with them.
#pragma once

#include <array>

#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// For each lane, the lane that it reads.
using LanePattern = std::array<u8, kMaxLanes>;
constexpr u8 kNoLane = 0xff;

// dst[lane] = source[pattern[lane]], or zero where that is no lane or, unless
// `reads_inactive`, one outside EXEC.
void permute_into(Lowering& lowering, Row dst, Row source, const LanePattern& pattern,
                  bool reads_inactive = false);

// The lane numbers come from a row: dst[lane] = source[lanes[lane]], or dst[lanes[lane]] =
// source[lane]. As a rule only active lanes give a value; a lane that gets none gets zero.
void gather_lanes(Lowering& lowering, Row dst, Row source, Row lanes, bool reads_inactive = false);
void scatter_lanes(Lowering& lowering, Row dst, Row source, Row lanes);

// dst = source[lane], whatever EXEC is. Without a lane, it is the first active one, or else 0.
void read_lane_into(Lowering& lowering, Slot dst, Row source, std::optional<ScalarSource> lane);
// dst[lane] = value, likewise.
void write_lane_from(Lowering& lowering, Row dst, ScalarSource value, ScalarSource lane);

// The bits of M0 that are added to a register's number, if its `enable` bits are set.
struct RegisterIndex {
  u32 field;
  u32 enable = 0;
};

// While MODE indexes registers, M0 also selects the operands that move. Sources are 0 to 2.
constexpr RegisterIndex index_of_operand(u32 operand) { return {0xff, 1U << (12 + operand)}; }
constexpr RegisterIndex kIndexedDestination = index_of_operand(3);

Row read_indexed(Lowering& lowering, Row base, u32 count, RegisterIndex index);
void write_indexed(Lowering& lowering, Row base, u32 count, Row source, RegisterIndex index);

}  // namespace wavecheck::wave
