#include "model/wave/alu/definedness.hpp"

#include <algorithm>
#include <cstring>

#include "model/wave/alu/inactive_lanes.hpp"
#include "model/wave/alu/marks/function_marks.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/alu/spread.hpp"
#include "model/wave/state/origins.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

// A probe (see spread.hpp) has its own rows or slots: source i is at 2i, and the result and the
// carry follow.
constexpr u16 kProbeResult = 2 * kMostSources;
constexpr u16 kProbeCarry = kProbeResult + 2;

// Calls run(probe) for each way to clear or set the undefined bits of the tainted sources.
template <class Run>
WAVECHECK_INLINE void for_each_probe(u32 tainted_sources, Run run) {
  u32 probe = 0;
  do {
    run(probe);
    probe = (probe - tainted_sources) & tainted_sources;
  } while (probe != 0);
}

Step redirected(Step step, u16 probes, u32 sources) {
  for (u32 i = 0; i < kMostSources; ++i)
    if ((sources >> i & 1) != 0) step.src[i] = static_cast<u16>(probes + 2 * i);
  step.dst = probes + kProbeResult;
  step.carry = probes + kProbeCarry;
  step.masked = false;
  return step;
}

// What the probes found in each lane.
class LaneProbes {
 public:
  WAVECHECK_INLINE LaneProbes(Wave& wave, const Step& step, const Function& function,
                              const UndefinedSources& sources)
      : lane_count_(wave.lane_count) {
    const Step trial = redirected(step, kProbeRows, sources.tainted());
    const bool wide = dwords_of(function.result) == 2;
    for_each_probe(sources.tainted(), [&](u32 probe) WAVECHECK_INLINE_LAMBDA {
      for_each_lane(sources.tainted(), [&](u32 source) WAVECHECK_INLINE_LAMBDA {
        for (u32 dword = 0; dword < dwords_of(function.sources[source]); ++dword)
          fill(wave, step, sources, source, dword, probe);
      });
      trial.run(wave, &trial);
      see(probe, wave.row(trial.dst), wave.row(wide ? trial.dst + 1 : kZeroRow),
          wave.row(function.carries ? trial.carry : kZeroRow));
    });
    const u32 all_fields = function.spread.rule == Spread::Rule::carry ? 0 : ~0U;
    for_all_lanes(lane_count_, [&](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      const u32 low = lowest_field(low_[lane]) | (low_[lane] & all_fields);
      const u32 inverted = (first_low_[lane] & low) | (first_high_[lane] & high_[lane]);
      facts_[lane] |= inverted != 0 ? Probed::kInverted : 0;
    });
  }

  // Returns what was found in the first of `lanes`, and narrows `lanes` to those that agree.
  WAVECHECK_INLINE Probed take_alike(LaneMask& lanes) const {
    const u32 first = first_lane(lanes);
    for (u32 block = 0; block < lane_count_; block += kLaneBlock) {
      u32 others = 0;
      for_all_lanes(kLaneBlock, [&](std::size_t i) WAVECHECK_INLINE_LAMBDA {
        const u32 difference = (low_[block + i] ^ low_[first]) | (high_[block + i] ^ high_[first]) |
                               (facts_[block + i] ^ facts_[first]);
        others |= difference != 0 ? kLaneBits[i] : 0;
      });
      lanes &= ~(LaneMask{others} << block);
    }
    return {low_[first] | u64{high_[first]} << 32, facts_[first]};
  }

 private:
  using Lanes = std::array<u32, kMaxLanes>;

  WAVECHECK_INLINE void fill(Wave& wave, const Step& step, const UndefinedSources& sources,
                             u32 source, u32 dword, u32 probe) const {
    const UndefinedSources::Filling filling = sources.filling(source, probe);
    const auto undefined = static_cast<u32>(sources.bits(source) >> 32 * dword);
    const auto copied = static_cast<u32>(filling.copied >> 32 * dword);
    const auto flipped = static_cast<u32>(filling.flipped >> 32 * dword);
    const u32* own = wave.row(step.src[source]) + dword * kMaxLanes;
    const u32* other = wave.row(step.src[source == 0 ? 1 : 0]) + dword * kMaxLanes;
    u32* out = wave.row(static_cast<Row>(kProbeRows + 2 * source + dword));
    for_all_lanes(lane_count_, [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      out[lane] = (own[lane] & ~undefined) | (((other[lane] & copied) ^ flipped) & undefined);
    });
  }

  WAVECHECK_INLINE void see(u32 probe, const u32* low, const u32* high, const u32* carry) {
    if (probe == 0)
      return for_all_lanes(lane_count_, [&](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
        first_low_[lane] = low[lane];
        first_high_[lane] = high[lane];
        first_carry_[lane] = carry[lane];
        low_[lane] = high_[lane] = facts_[lane] = 0;
      });
    const u32 alone = std::has_single_bit(probe) ? probe : 0;
    for_all_lanes(lane_count_, [&](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      const u32 low_change = low[lane] ^ first_low_[lane];
      const u32 high_change = high[lane] ^ first_high_[lane];
      low_[lane] |= low_change;
      high_[lane] |= high_change;
      facts_[lane] |= ((low_change | high_change) != 0 ? alone : 0) |
                      (carry[lane] != first_carry_[lane] ? Probed::kCarryChanged : 0);
    });
  }

  u32 lane_count_;
  alignas(64) Lanes first_low_, first_high_, first_carry_;
  Lanes low_, high_, facts_;
};

memory::Origin origin_of(const Wave& wave, const Step& step, const UndefinedResult& result) {
  return result.computed && result.bits != 0 ? computed_from(wave, &step, result.origin)
                                             : result.origin;
}

void set_result(Wave& wave, const Step& step, const Function& function, LaneMask lanes,
                const UndefinedResult& result) {
  const memory::Origin origin = origin_of(wave, step, result);
  for (u32 i = 0; i < dwords_of(function.result); ++i)
    wave.shadow->set(step.dst + i, lanes, {static_cast<u32>(result.bits >> 32 * i), origin});
  if (function.carries) wave.shadow->set(step.carry, lanes, {result.carry ? 1U : 0U, origin});
}

WAVECHECK_INLINE void probe_lanes(Wave& wave, const Step& step, const Function& function,
                                  const UndefinedSources& sources, LaneMask lanes) {
  const LaneProbes probes(wave, step, function, sources);
  for (LaneMask alike = lanes; lanes != 0; alike = lanes &= ~alike) {
    const Probed probed = probes.take_alike(alike);
    set_result(wave, step, function, alike, sources.conclude(probed));
  }
}

[[gnu::noinline]] const Step* spread_over_lanes(Wave& wave, const Step* tracker) {
  const auto& function = tracker->payload<Function>();
  const Step& step = tracker[1];
  for (LaneMask lanes = wave.exec(), alike = lanes; lanes != 0; alike = lanes &= ~alike) {
    UndefinedSources sources(function);
    for (u32 i = 0; i < kMostSources; ++i)
      for (u32 dword = 0; dword < dwords_of(function.sources[i]); ++dword) {
        const Taint taint = wave.shadow->take_alike(step.src[i] + dword, alike);
        sources.add(i, u64{taint.bits} << 32 * dword, taint.origin);
      }
    if (sources.use_up_fallbacks() &&
        take_unchanged(wave, function, step, sources.tainted(), alike))
      set_result(wave, step, function, alike, {});
    else if (const auto result = sources.foregone())
      set_result(wave, step, function, alike, *result);
    else
      kPerLevel<probe_lanes>[wave.worker->level](wave, step, function, sources, alike);
  }
  return &step;
}

// A tracking step lists the rows or slots that are read in its constants, and those that are
// written as its sources.
using ReadList = std::array<u16, 2 * kMostSources>;

// Returns how many it reads.
u32 list_operands(Step& tracker, const Function& function, const Step& step, u16 zeros) {
  ReadList reads;
  reads.fill(zeros);
  u32 count = 0;
  for (u32 i = 0; i < kMostSources; ++i)
    for (u32 dword = 0; step.src[i] != zeros && dword < dwords_of(function.sources[i]); ++dword)
      reads[count++] = static_cast<u16>(step.src[i] + dword);
  const auto last = static_cast<u16>(step.dst + dwords_of(function.result) - 1);
  tracker.src = {step.dst, last, function.carries ? step.carry : last};
  tracker.constant = std::bit_cast<decltype(tracker.constant)>(reads);
  return count;
}

// If no source has an undefined bit, defines the result and returns true.
template <u32 Reads, u32 Writes>
WAVECHECK_INLINE bool define_if_clean(Wave& wave, const Step* tracker) {
  Shadow& shadow = *wave.shadow;
  const LaneMask active = wave.exec();
  const auto reads = std::bit_cast<ReadList>(tracker->constant);
  LaneMask tainted = 0;
  for (u32 i = 0; i < Reads; ++i) tainted |= shadow.tainted(reads[i]);
  if ((tainted & active) != 0) [[unlikely]]
    return false;
  for (u32 i = 0; i < Writes; ++i) shadow.define(tracker->src[i], 1, active);
  return true;
}

template <u32 Reads, u32 Writes>
const Step* track_lanes(Wave& wave, const Step* step) {
  if (wave.shadow->floats.any()) [[unlikely]]
    follow_lane_marks(wave, step->payload<Function>(), step[1]);
  if (!define_if_clean<Reads, Writes>(wave, step)) return spread_over_lanes(wave, step);
  WAVECHECK_GO_ON(wave, step + 1);
}

// For a function that may make a NaN or an infinity. This also runs the step that it tracks.
const Step* track_floats(Wave& wave, const Step* step) {
  if (!define_if_clean<ReadList{}.size(), 2>(wave, step)) spread_over_lanes(wave, step);
  return compute_and_mark(wave, step->payload<Function>(), step[1]);
}

// Floats are only ever routed by whole bytes.
[[gnu::noinline]] void route_marks(Wave& wave, const Step* step) {
  FloatMarks& floats = wave.shadow->floats;
  const BitRoute route = step->payload<BitRoute>();
  u32 replaced = 0;
  for (u32 byte = 0; byte < 4; ++byte) replaced |= (route.mask >> 8 * byte & 1) << byte;
  MarkRow marks;
  for_each_lane(floats.lanes(step->src[0]) | floats.lanes(step->src[1]), [&](u32 lane) {
    const Mark source = floats.at(step->src[0], lane), rest = floats.at(step->src[1], lane);
    const u32 moved = (u32{source.bytes} << route.left / 8 & 15) >> route.right / 8;
    marks.add(lane, source.moved_to(moved & replaced));
    marks.add(lane, rest.moved_to(rest.bytes & ~replaced));
  });
  floats.set(step->dst, wave.exec(), marks);
}

const Step* track_route(Wave& wave, const Step* step) {
  Shadow& shadow = *wave.shadow;
  if (shadow.floats.any()) [[unlikely]]
    route_marks(wave, step);
  LaneMask lanes = wave.exec();
  if (((shadow.tainted(step->src[0]) | shadow.tainted(step->src[1])) & lanes) == 0) {
    shadow.define(step->dst, 1, lanes);
    WAVECHECK_GO_ON(wave, step + 1);
  }
  const auto [left, right, sign_extends, mask] = step->payload<BitRoute>();
  for (LaneMask alike = lanes; lanes != 0; alike = lanes &= ~alike) {
    const Taint source = shadow.take_alike(step->src[0], alike);
    const Taint rest = shadow.take_alike(step->src[1], alike);
    const u32 raised = source.bits << left;
    const u32 moved = mask & (sign_extends ? static_cast<u32>(static_cast<i32>(raised) >> right)
                                           : raised >> right);
    // What the other half holds is most often left over, and is never used again.
    shadow.set(step->dst, alike,
               {moved | (rest.bits & ~mask), moved != 0 ? source.origin : rest.origin});
  }
  return step + 1;
}

Probed probe_scalars(Wave& wave, const Step& step, const Function& function,
                     const UndefinedSources& sources) {
  // An equality compares sources of different widths.
  const auto value_of = [&](u32 source) {
    const Type type = function.sources[source];
    const u64 value = read_scalar<u64>(wave, &step, source);
    const bool negative = is_signed(type) && (value >> (bits_of(type) - 1) & 1) != 0;
    return negative ? value | ~all_bits_of(type) : value & all_bits_of(type);
  };
  const std::array steps{redirected(step, kProbeSlots, sources.tainted()), kLastStep};
  const Step& trial = steps[0];
  Probed probed{};
  u64 first = 0;
  u32 first_carry = 0;
  for_each_probe(sources.tainted(), [&](u32 probe) {
    for_each_lane(sources.tainted(), [&](u32 i) {
      const auto [copied, flipped] = sources.filling(i, probe);
      const u64 filling = (value_of(i == 0 ? 1 : 0) & copied) ^ flipped;
      wave.set_scalar(trial.src[i], (value_of(i) & ~sources.bits(i)) | (filling & sources.bits(i)));
    });
    run_steps(wave, steps.data());
    const u64 result = wave.scalar<u64>(trial.dst) & all_bits_of(function.result);
    const u32 carry = function.carries ? wave.slots[trial.carry] : 0;
    if (probe == 0) std::tie(first, first_carry) = std::pair(result, carry);
    probed.changed |= result ^ first;
    if (result != first && std::has_single_bit(probe)) probed.facts |= probe;
    if (carry != first_carry) probed.facts |= Probed::kCarryChanged;
  });
  const bool sums = function.spread.rule == Spread::Rule::carry;
  if ((first & (sums ? lowest_field(probed.changed) : probed.changed)) != 0)
    probed.facts |= Probed::kInverted;
  return probed;
}

[[gnu::noinline]] const Step* spread_over_scalars(Wave& wave, const Step* tracker) {
  const auto& function = tracker->payload<Function>();
  const Step& step = tracker[1];
  Shadow& shadow = *wave.shadow;
  UndefinedSources sources(function);
  for (u32 i = 0; i < kMostSources; ++i)
    for (u32 dword = 0; dword < dwords_of(function.sources[i]); ++dword) {
      const Taint taint = shadow.scalar_taint(step.src[i] + dword);
      sources.add(i, u64{taint.bits} << 32 * dword, taint.origin);
    }
  const std::optional<UndefinedResult> foregone = sources.foregone();
  const UndefinedResult result =
      foregone ? *foregone : sources.conclude(probe_scalars(wave, step, function, sources));
  const memory::Origin origin = origin_of(wave, step, result);
  shadow.set_scalar_bits(step.dst, dwords_of(function.result), result.bits, origin);
  if (function.carries) shadow.set_scalar(step.carry, {result.carry ? 1U : 0U, origin});
  return &step;
}

template <u32 Reads, u32 Dwords>
const Step* track_scalars(Wave& wave, const Step* step) {
  Shadow& shadow = *wave.shadow;
  const auto reads = std::bit_cast<ReadList>(step->constant);
  u32 undefined = 0;
  for (u32 i = 0; i < Reads; ++i) undefined |= shadow.slots[reads[i]];
  if (undefined != 0) [[unlikely]]
    return spread_over_scalars(wave, step);
  if (shadow.floats.any()) [[unlikely]]
    follow_scalar_marks(wave, step->payload<Function>(), step[1]);
  // A pair is written as one, so that the host can forward it to a read of the pair.
  if (Dwords == 1 || step->src[2] != step->src[1]) shadow.slots[step->src[2]] = 0;
  std::memset(&shadow.slots[step->src[0]], 0, Dwords * sizeof(u32));
  WAVECHECK_GO_ON(wave, step + 1);
}

const Step* check_exec(Wave& wave, const Step* step) {
  Shadow& shadow = *wave.shadow;
  const LaneMask undefined =
      wave.lane_count == kMaxLanes ? shadow.scalar_bits(kExec, 2) : shadow.slots[kExec];
  if (undefined == 0) return step + 1;
  const memory::Origin origin = shadow.scalar_origin(kExec, wave.lane_count / 32);
  // In a reduction, the lanes that read inactive ones may branch as they like: their results are
  // dropped. That cannot be so if every lane did.
  if (!memory::is_from_inactive_lane(origin) || (shadow.active_at_exchange & ~undefined) == 0)
    report_undefined(wave, step, {UndefinedUse::Kind::branch, undefined, origin});
  shadow.set_scalar_bits(kExec, 2, 0);
  return step + 1;
}

}  // namespace

const Function* track_lane_function(Lowering& lowering, const Function& function,
                                    const Step& step) {
  if (!lowering.needs().definedness) return nullptr;
  const Function* const kept = lowering.keep(function);
  Step tracker{.data = kept};
  const u32 reads = list_operands(tracker, function, step, kZeroRow);
  const bool wide = reads > 3 || dwords_of(function.result) == 2 || function.carries;
  const bool watches = lowering.needs().invalid_floats && may_make_invalid_floats(function);
  tracker.run = watches ? kChained<track_floats>
                : wide  ? track_lanes<ReadList{}.size(), 3>
                        : track_lanes<3, 1>;
  lowering.track(tracker);
  return watches ? kept : nullptr;
}

void track_scalar_function(Lowering& lowering, const Function& function, const Step& step) {
  if (!lowering.needs().definedness) return;
  constexpr std::array kTrackers{track_scalars<2, 1>, track_scalars<2, 2>, track_scalars<6, 1>,
                                 track_scalars<6, 2>};
  Step tracker{.data = lowering.keep(function)};
  const u32 reads = list_operands(tracker, function, step, kZeroSlots);
  tracker.run = kTrackers.at((reads > 2 ? 2 : 0) + dwords_of(function.result) - 1);
  lowering.track(tracker);
}

void track_bit_route(Lowering& lowering, Row dst, Row source, BitRoute route, Row rest) {
  if (lowering.needs().definedness)
    lowering.track(
        {.run = track_route, .dst = dst, .src = {source, rest}, .data = lowering.keep(route)});
}

void watch_exec(Lowering& lowering, Slot written) {
  if (written / 2 == kExec / 2) lowering.track({.run = kChained<check_exec>});
}

}  // namespace wavecheck::wave
