// Moves between lanes, and between a lane and a scalar register.
#include "model/wave/access/declare.hpp"
#include "model/wave/access/mover.hpp"
#include "model/wave/alu/definedness.hpp"
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/alu/permute.hpp"

namespace wavecheck::wave {
namespace {

ScalarSource selected_lane(Lowering& lowering) {
  lowering.effects().lane_select = range_of(lowering.operand(2));
  return lowering.read_scalar(lowering.operand(2), Type::u32);
}

// LDS carries the values, but stores none.
void declare_through_lds(Lowering& lowering) {
  declare_counted(lowering, WaitQueue::lds);
  lowering.effects().crossing = LaneCrossing::among_active;
}

void lower_read_lane(Lowering& lowering) {
  std::optional<ScalarSource> lane;
  if (lowering.operand_count() == 3) lane = selected_lane(lowering);
  lowering.effects().crossing = lane ? LaneCrossing::read_lane : LaneCrossing::read_first_lane;
  Row source = lowering.read_rows(lowering.operand(1), 1);
  if (lowering.mode().indexes_registers())
    source = read_indexed(lowering, source, 1, index_of_operand(0));
  const Slot dst = lowering.write_slots(lowering.operand(0), 1);
  read_lane_into(lowering, dst, source, lane);
  watch_exec(lowering, dst);
}

const Step* activate_every_lane(Wave& wave, const Step* step) {
  wave.set_mask(kExec, wave.all_lanes);
  return step + 1;
}

void lower_write_lane(Lowering& lowering) {
  lowering.effects().crossing = LaneCrossing::write_lane;
  const Row target = lowering.write_rows(lowering.operand(0), 1);
  const ScalarSource value = lowering.read_scalar(lowering.operand(1), Type::u32);
  const ScalarSource lane = selected_lane(lowering);
  if (!lowering.mode().indexes_registers()) return write_lane_from(lowering, target, value, lane);

  const Row copy = read_indexed(lowering, target, 1, kIndexedDestination);
  write_lane_from(lowering, copy, value, lane);
  under_other_exec(lowering, {.run = activate_every_lane},
                   [&] { write_indexed(lowering, target, 1, copy, kIndexedDestination); });
}

template <class SourceLane>
LanePattern pattern_from(SourceLane source_lane) {
  LanePattern pattern;
  for (u32 lane = 0; lane < kMaxLanes; ++lane) pattern[lane] = static_cast<u8>(source_lane(lane));
  return pattern;
}

// Within each 32 lanes. The top bits of the control choose among four kinds of pattern.
u32 swizzled(u32 lane, u32 control) {
  const u32 own = lane % 32;
  const u32 mask = control & 31;
  const u32 second = control >> 5 & 31;
  u32 source = ((own & mask) | second) ^ (control >> 10 & 31);
  if (control >= 0xe000) {
    source = reversed(own) >> 27 >> std::popcount(mask) | (own & mask);
  } else if (control >= 0xc000) {
    const u32 rotated = (control >> 10 & 1) != 0 ? own - second : own + second;
    source = (own & mask) | (rotated & ~mask);
  } else if (control >= 0x8000) {
    source = own / 4 * 4 + (control >> own % 4 * 2 & 3);
  }
  return lane - own + source % 32;
}

void lower_swizzle(Lowering& lowering) {
  declare_through_lds(lowering);
  lowering.accept({"offset"});  // printed as a formula, so it is read from the encoding
  const auto control = static_cast<u16>(lowering.instruction().bits);
  permute_into(lowering, lowering.write_rows(lowering.operand(0), 1),
               lowering.read_rows(lowering.operand(1), 1),
               pattern_from([control](u32 lane) { return swizzled(lane, control); }));
}

// The address counts bytes, four for each lane. On some targets it names a lane of the same half.
template <class Move>
InstructionSet::Lower addressed_permute(Move move) {
  return [move](Lowering& lowering) {
    static constexpr Function kLaneOf = lane_function(
        [](u32 address, u32 lane, Constants k) {
          const auto reach = u32(k.second);
          return ((address + u32(k.first)) / 4 & reach) | (lane & ~reach);
        },
        any_used());
    declare_through_lds(lowering);
    const u32 reach = lowering.target().permutes_within_halves ? 32 : kMaxLanes;
    const Row lanes =
        compute(lowering, kLaneOf, {lowering.read_rows(lowering.operand(1), 1), kLaneRow},
                {static_cast<u64>(lowering.number("offset")), reach - 1});
    move(lowering, lowering.write_rows(lowering.operand(0), 1),
         lowering.read_rows(lowering.operand(2), 1), lanes);
  };
}

// The odd blocks of `span` lanes of the first register trade places with the even ones of the
// second.
InstructionSet::Lower block_swap(u32 span) {
  return [span](Lowering& lowering) {
    static constexpr Function kPick =
        lane_function([](u32 even, u32 odd, u32 lane,
                         Constants k) { return (lane & u32(k.first)) != 0 ? odd : even; },
                      bitwise());
    lowering.effects().crossing = LaneCrossing::permute;
    lowering.effects().vector_kind = VectorKind::permlane;
    const bool reads_inactive = lowering.flag("fi");
    lowering.accept({"bound_ctrl"});
    const LanePattern across = pattern_from([span](u32 lane) { return lane ^ span; });
    const Row moved = lowering.temporary_rows(2);
    std::array<Row, 2> own{};
    for (u32 i = 0; i < 2; ++i) {
      own[i] = lowering.read_rows(lowering.operand(i), 1);
      permute_into(lowering, static_cast<Row>(moved + i), own[i], across, reads_inactive);
    }
    compute_into(lowering, lowering.write_rows(lowering.operand(0), 1), kPick,
                 {own[0], static_cast<Row>(moved + 1), kLaneRow}, {span});
    compute_into(lowering, lowering.write_rows(lowering.operand(1), 1), kPick,
                 {moved, own[1], kLaneRow}, {span});
  };
}

// Each lane reads a column of its own row of 16, or of the other one in its half. The column comes
// from a register of its own, or from sixteen nibbles in two scalars.
InstructionSet::Lower row_permute(u32 row_change) {
  return [row_change](Lowering& lowering) {
    static constexpr Function kNibble = lane_function(
        [](u32 low, u32 high, u32 lane) { return (lane % 16 < 8 ? low : high) >> lane % 8 * 4; },
        bitwise());
    static constexpr Function kLaneOf =
        lane_function([](u32 column, u32 lane,
                         Constants k) { return ((lane & 48) ^ u32(k.first)) | column % 16; },
                      bitwise());
    static constexpr Function kIfRead = lane_function(
        [](u32 read, u32 moved, u32 old) { return read != 0 ? moved : old; }, bitwise(0));
    lowering.effects().crossing = LaneCrossing::permute;
    lowering.effects().vector_kind = VectorKind::permlane;
    Row columns = operand_rows(lowering, lowering.operand(2), Type::u32);
    if (lowering.operand_count() == 4)
      columns =
          compute(lowering, kNibble,
                  {columns, operand_rows(lowering, lowering.operand(3), Type::u32), kLaneRow});
    const Row lanes = compute(lowering, kLaneOf, {columns, kLaneRow}, {row_change});
    const Row source = lowering.read_rows(lowering.operand(1), 1);
    const Row dst = lowering.write_rows(lowering.operand(0), 1);

    // op_sel holds DPP's `fi` and `bound_ctrl`. With neither, reading an inactive lane writes
    // nothing.
    const u32 options = lowering.bit_list("op_sel");
    if (options != 0) return gather_lanes(lowering, dst, source, lanes, (options & 1) != 0);
    const Sources picks{lowering.temporary_rows(), lowering.temporary_rows(), dst};
    gather_lanes(lowering, picks[0], broadcast(lowering, {.constant = 1}), lanes);
    gather_lanes(lowering, picks[1], source, lanes);
    compute_into(lowering, dst, kIfRead, picks);
  };
}

// A wave of 32 lanes has no other half, and does nothing.
void lower_exchange_halves(Lowering& lowering) {
  lowering.effects().vector_kind = VectorKind::permlane;
  if (lowering.wave_size() == 32) return;
  lowering.effects().crossing = LaneCrossing::permute;
  permute_into(lowering, lowering.write_rows(lowering.operand(0), 1),
               lowering.read_rows(lowering.operand(1), 1),
               pattern_from([](u32 lane) { return lane ^ 32; }), true);
}

// A group's width is a power of two; the manual leaves any other undefined.
WAVECHECK_INLINE u32 column_mask(u32 width) { return (width - 1) & 31; }

// `SourceLane` takes the lane, a selector and the mask of a lane's place within its group.
template <class SourceLane>
void add_group_permute(InstructionSet& set, std::string_view name, SourceLane) {
  static constexpr Function kLaneOf = lane_function([](u32 lane, u32 selector, u32 width) {
    return SourceLane{}(lane, selector, column_mask(width));
  });
  set.add(name, [](Lowering& lowering) {
    lowering.effects().crossing = LaneCrossing::permute;
    lowering.effects().vector_kind = VectorKind::permlane;
    const Row lanes = compute(lowering, kLaneOf,
                              {kLaneRow, operand_rows(lowering, lowering.operand(2), Type::u32),
                               operand_rows(lowering, lowering.operand(3), Type::u32)});
    gather_lanes(lowering, lowering.write_rows(lowering.operand(0), 1),
                 lowering.read_rows(lowering.operand(1), 1), lanes, true);
  });
}

// gfx1250's shuffles. A lane that would read past its group keeps its own value.
void add_group_permutes(InstructionSet& set) {
  constexpr auto kInGroup = [](u32 lane, u32 column, u32 mask) {
    return (lane & ~mask) | (column & mask);
  };
  add_group_permute(set, "v_permlane_bcast_b32", kInGroup);
  add_group_permute(set, "v_permlane_up_b32",
                    [](u32 lane, u32 n, u32 mask) { return n <= (lane & mask) ? lane - n : lane; });
  add_group_permute(set, "v_permlane_down_b32", [](u32 lane, u32 n, u32 mask) {
    return n <= (~lane & mask) ? lane + n : lane;
  });
  add_group_permute(set, "v_permlane_xor_b32", [](u32 lane, u32 n, u32 mask) {
    return (lane ^ n) <= (lane | mask) ? lane ^ n : lane;
  });
  Lanewise{set}("v_permlane_idx_gen_b32",
                [](u32 column, u32 width, u32 lane) {
                  return 4 * decltype(kInGroup){}(lane, column, column_mask(width));
                },
                {.uses_lane = true});
}

}  // namespace

void add_cross_lane(InstructionSet& set) {
  set.add("v_readlane_b32 v_readfirstlane_b32", lower_read_lane);
  set.add("v_writelane_b32", lower_write_lane);
  set.add("ds_swizzle_b32", lower_swizzle);
  for (const bool reads_inactive : {false, true})
    set.add(reads_inactive ? "ds_bpermute_fi_b32" : "ds_bpermute_b32",
            addressed_permute([=](Lowering& lowering, Row dst, Row source, Row lanes) {
              if (reads_inactive) lowering.effects().crossing = LaneCrossing::permute;
              gather_lanes(lowering, dst, source, lanes, reads_inactive);
            }));
  set.add("ds_permute_b32", addressed_permute(scatter_lanes));
  set.add("v_permlane16_b32 v_permlane16_var_b32", row_permute(0));
  set.add("v_permlanex16_b32 v_permlanex16_var_b32", row_permute(16));
  set.add("v_permlane64_b32", lower_exchange_halves);
  add_group_permutes(set);
  set.add("v_permlane16_swap_b32", block_swap(16));
  set.add("v_permlane32_swap_b32", block_swap(32));
}

}  // namespace wavecheck::wave
