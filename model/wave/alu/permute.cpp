#include "model/wave/alu/permute.hpp"

#include <algorithm>

#include "model/wave/alu/inactive_lanes.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/alu/shuffle.hpp"
#include "model/wave/state/origins.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

// The lanes that the lanes of a step read; kNoLane gives zero.
using Route = LanePattern(Wave&, const Step&);

struct FixedPattern {
  LanePattern pattern;
  std::optional<LaneShuffle> shuffle;
};

LanePattern fixed_route(Wave& wave, const Step& step) {
  LanePattern route = step.payload<FixedPattern>().pattern;
  const LaneMask readable = wave.exec() | step.constant[0];
  if ((readable & wave.all_lanes) != wave.all_lanes)
    for (u8& from : route)
      if (from != kNoLane && !has_lane(readable, from)) from = kNoLane;
  return route;
}

LanePattern gather_route(Wave& wave, const Step& step) {
  const LaneMask readable = wave.exec() | step.constant[0];
  const u32* lanes = wave.row(step.src[1]);
  LanePattern route{};
  for (u32 lane = 0; lane < wave.lane_count; ++lane) {
    const u32 from = lanes[lane] & (wave.lane_count - 1);
    route[lane] = has_lane(readable, from) ? static_cast<u8>(from) : kNoLane;
  }
  return route;
}

// Of several lanes that write to one, the highest wins.
LanePattern scatter_route(Wave& wave, const Step& step) {
  const u32* lanes = wave.row(step.src[1]);
  LanePattern route;
  route.fill(kNoLane);
  for_each_lane(wave.exec(), [&](u32 lane) {
    route[lanes[lane] & (wave.lane_count - 1)] = static_cast<u8>(lane);
  });
  return route;
}

template <Route RouteOf>
const Step* move_lanes(Wave& wave, const Step* step) {
  const LanePattern route = RouteOf(wave, *step);
  const u32* source = wave.row(step->src[0]);
  u32* staged = wave.row(kStagingRows);
  for (u32 lane = 0; lane < wave.lane_count; ++lane)
    staged[lane] = route[lane] == kNoLane ? 0 : source[route[lane]];
  return wave.merge(wave, step, 1);
}

const Step* shuffle_lanes(Wave& wave, const Step* step) {
  if (wave.exec() != wave.all_lanes) return move_lanes<fixed_route>(wave, step);
  step->payload<FixedPattern>().shuffle->apply(wave.row(step->dst), wave.row(step->src[0]));
  WAVECHECK_GO_ON(wave, step + 1);
}

const Step* gather(Wave& wave, const Step* step) {
  if (wave.exec() != wave.all_lanes) return move_lanes<gather_route>(wave, step);
  const u32* source = wave.row(step->src[0]);
  const u32* lanes = wave.row(step->src[1]);
  u32* staged = wave.row(kStagingRows);
  const u32 last = wave.lane_count - 1;
  for (std::size_t first = 0; first <= last; first += 8)
    for (std::size_t lane = first; lane < first + 8; ++lane)
      staged[lane] = source[lanes[lane] & last];
  return wave.merge(wave, step, 1);
}

[[gnu::noinline]] void move_marks(Wave& wave, const Step& step, Route* route_of) {
  FloatMarks& floats = wave.shadow->floats;
  MarkRow marks;
  if (floats.lanes(step.src[0]) != 0) {
    const LanePattern route = route_of(wave, step);
    for_each_lane(wave.exec(), [&](u32 lane) {
      if (route[lane] != kNoLane) marks.add(lane, floats.at(step.src[0], route[lane]));
    });
  }
  floats.set(step.dst, wave.exec(), marks);
}

[[gnu::noinline]] TaintedLanes readers_of_inactive(Wave& wave, const Step& step, Route* route_of) {
  Step unhindered = step;
  unhindered.constant[0] = ~LaneMask{0};
  return readers_of(
      wave, &step, route_of(wave, unhindered),
      step.constant[0] != 0 ? left_over_lanes(wave, step.src[0]) : wave.all_lanes & ~wave.exec());
}

// Moves undefined bits with the data. If a lane's source lane is undefined, so is its result.
template <Route RouteOf>
const Step* track_lanes(Wave& wave, const Step* step) {
  const Step& next = step[1];
  Shadow& shadow = *wave.shadow;
  const LaneMask active = wave.exec();
  if (shadow.floats.any()) move_marks(wave, next, RouteOf);
  const TaintedLanes from_inactive = active != wave.all_lanes && wave.worker->needs.inactive_lanes
                                         ? readers_of_inactive(wave, next, RouteOf)
                                         : TaintedLanes{};
  const LaneMask lost = shadow.tainted(next.src[1]) & active;
  LaneMask unread = shadow.tainted(next.src[0]) & ((active | next.constant[0]) & wave.all_lanes);
  if ((unread | lost | from_inactive.lanes) == 0) {
    shadow.define(next.dst, 1, active);
    return step + 1;
  }

  // The destination may be a source, so it is written last.
  const LanePattern route = RouteOf(wave, next);
  std::array<std::pair<LaneMask, Taint>, kMaxLanes + 2> results;
  std::size_t count = 0;
  for (LaneMask alike = unread; unread != 0; alike = unread &= ~alike) {
    const Taint taint = shadow.take_alike(next.src[0], alike);
    LaneMask readers = 0;
    for (u32 lane = 0; lane < wave.lane_count; ++lane)
      readers |= LaneMask{route[lane] != kNoLane && has_lane(alike, route[lane])} << lane;
    results[count++] = {readers & active, taint};
  }
  results[count++] = {from_inactive.lanes, from_inactive.taint};
  if (lost != 0)
    results[count++] = {lost,
                        {~0U, computed_from(wave, step, shadow.origin_in(next.src[1], 1, lost))}};
  shadow.define(next.dst, 1, active);
  for (const auto& [lanes, taint] : std::span(results).first(count))
    shadow.set(next.dst, lanes, taint);
  return step + 1;
}

template <Route RouteOf>
void emit_move(Lowering& lowering, const Step& step, const Role& role = {}) {
  lowering.track({.run = track_lanes<RouteOf>});
  lowering.emit(step, role);
}

// The first scalar source chooses the lane, whatever EXEC is.
u32 chosen_lane(const Wave& wave, const Step* step) {
  return read_scalar<u32>(wave, step, 0) & (wave.lane_count - 1);
}

// The taint of what is moved, unless the choice of lane is undefined.
Taint chosen_taint(const Wave& wave, const Step* step, Taint moved) {
  const Taint choice = wave.shadow->scalar_taint(step->src[0]);
  if ((choice.bits & (wave.lane_count - 1)) == 0) return moved;
  return {~0U, computed_from(wave, step, choice.origin)};
}

template <bool FirstActive>
const Step* read_lane_to_scalar(Wave& wave, const Step* step) {
  const u32 lane = FirstActive ? first_lane(wave.exec()) % kMaxLanes : chosen_lane(wave, step);
  if (Shadow* shadow = wave.shadow) {
    Taint taint = shadow->taint(step->src[1], lane);
    // With no lane active the result is not used. The compiler leaves out a branch around it.
    if (has_lane(left_over_lanes(wave, step->src[1]), lane) && wave.exec() != 0 &&
        wave.worker->needs.inactive_lanes)
      taint = {~0U, read_inactive_lane(wave, step, lane)};
    shadow->set_scalar(step->dst, chosen_taint(wave, step, taint));
    shadow->floats.set_scalar(step->dst, shadow->floats.at(step->src[1], lane));
  }
  wave.slots[step->dst] = wave.row(step->src[1])[lane];
  return step + 1;
}

const Step* write_scalar_to_lane(Wave& wave, const Step* step) {
  const u32 lane = chosen_lane(wave, step);
  if (Shadow* shadow = wave.shadow) {
    shadow->set(step->dst, lane_bit(lane),
                chosen_taint(wave, step, shadow->scalar_taint(step->src[1])));
    if (shadow->floats.any())
      shadow->floats.set(step->dst, lane_bit(lane), shadow->floats.scalar(step->src[1]));
  }
  wave.row(step->dst)[lane] = read_scalar<u32>(wave, step, 1);
  return step + 1;
}

// An index past the last register reads the first one, and writes none.
const Step* move_indexed(Wave& wave, const Step* step) {
  const auto [field, enable] = std::bit_cast<RegisterIndex>(step->constant[0]);
  const u64 end = step->constant[1];
  const u32 m0 = wave.slots[kM0];
  const u32 index = (m0 & enable) == enable ? (m0 & field) >> std::countr_zero(field) : 0;
  if (wave.shadow != nullptr && (wave.shadow->slots[kM0] & field) != 0)
    report_undefined(wave, step, {UndefinedUse::Kind::address, wave.exec()});

  const bool writes = step->masked;
  u32 to = step->dst + (writes ? index : 0);
  u32 from = step->src[0] + (writes ? 0 : index);
  if (to >= end) return step + 1;
  if (from >= end) from = kVgprRows;
  for_each_lane(writes ? wave.exec() : wave.all_lanes, [&](u32 lane) {
    wave.rows[to * kMaxLanes + lane] = wave.rows[from * kMaxLanes + lane];
    if (wave.shadow == nullptr) return;
    wave.shadow->set(to, lane_bit(lane), wave.shadow->taint(from, lane));
    wave.shadow->floats.set(to, lane_bit(lane), wave.shadow->floats.at(from, lane));
  });
  return step + 1;
}

void emit_indexed(Lowering& lowering, Row dst, Row source, u32 count, RegisterIndex index) {
  const u32 end = kVgprRows + lowering.target().vgprs();
  if (std::max(dst, source) >= end) not_modelled("indexing an AGPR");
  lowering.read_slots(kM0, 1);
  for (u32 i = 0; i < count; ++i)
    lowering.emit({.run = move_indexed,
                   .dst = static_cast<Row>(dst + i),
                   .src = {static_cast<Row>(source + i)},
                   .masked = dst >= kVgprRows,
                   .constant = {std::bit_cast<u64>(index), end}});
}

}  // namespace

void permute_into(Lowering& lowering, Row dst, Row source, const LanePattern& pattern,
                  bool reads_inactive) {
  const FixedPattern* fixed =
      lowering.keep(FixedPattern{pattern, lowering.level() == CpuLevel::baseline
                                              ? std::nullopt
                                              : LaneShuffle::of(pattern, lowering.wave_size())});
  emit_move<fixed_route>(lowering,
                         {.run = fixed->shuffle ? shuffle_lanes : move_lanes<fixed_route>,
                          .dst = dst,
                          .src = {source, kZeroRow},
                          .constant = {reads_inactive ? ~LaneMask{0} : 0},
                          .data = fixed},
                         {Role::Kind::permute, {Type::u32}, Type::u32});
}

void gather_lanes(Lowering& lowering, Row dst, Row source, Row lanes, bool reads_inactive) {
  emit_move<gather_route>(
      lowering, {.run = lowering.level() == CpuLevel::baseline ? move_lanes<gather_route> : gather,
                 .dst = dst,
                 .src = {source, lanes},
                 .constant = {reads_inactive ? ~LaneMask{0} : 0}});
}

void scatter_lanes(Lowering& lowering, Row dst, Row source, Row lanes) {
  emit_move<scatter_route>(lowering,
                           {.run = move_lanes<scatter_route>, .dst = dst, .src = {source, lanes}});
}

void read_lane_into(Lowering& lowering, Slot dst, Row source, std::optional<ScalarSource> lane) {
  const ScalarSource choice = lane.value_or(ScalarSource{});
  lowering.emit(
      {.run = lane ? kChained<read_lane_to_scalar<false>> : kChained<read_lane_to_scalar<true>>,
       .dst = dst,
       .src = {choice.slot, source},
       .constant = {choice.constant}});
}

void write_lane_from(Lowering& lowering, Row dst, ScalarSource value, ScalarSource lane) {
  lowering.emit({.run = kChained<write_scalar_to_lane>,
                 .dst = dst,
                 .src = {lane.slot, value.slot},
                 .constant = {lane.constant, value.constant}});
}

Row read_indexed(Lowering& lowering, Row base, u32 count, RegisterIndex index) {
  const Row dst = lowering.temporary_rows(count);
  emit_indexed(lowering, dst, base, count, index);
  return dst;
}

void write_indexed(Lowering& lowering, Row base, u32 count, Row source, RegisterIndex index) {
  emit_indexed(lowering, base, source, count, index);
}

}  // namespace wavecheck::wave
