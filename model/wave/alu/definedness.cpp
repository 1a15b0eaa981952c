#include "model/wave/alu/definedness.hpp"

#include <algorithm>

#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/state/context.hpp"
#include "model/wave/state/lane_operand.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kSources = 4;
using SourceBits = std::array<u64, kSources>;

// Probes keep source i at 2i, then the result and the carry.
constexpr u16 kProbeResult = 2 * kSources;
constexpr u16 kProbeCarry = kProbeResult + 2;

struct Outcome {
  u64 result = 0;
  bool carry = false;
};

// What is seen of one lane, or of the scalars, over all probes.
class Probed {
 public:
  void set_source(u32 index, Type type, u64 value, u64 undefined_bits) {
    const u64 all = all_bits_of(type);
    const bool negative = is_signed(type) && (value >> (bits_of(type) - 1) & 1) != 0;
    values_[index] = negative ? value | ~all : value & all;
    undefined_[index] = undefined_bits & all;
  }

  // The source with its undefined bits at one extreme, or in bit `index` of the probe, the other.
  [[nodiscard]] u64 source(const Function& function, u32 index, u32 probe) const {
    const Type type = function.sources[index];
    u64 filling = 0;
    if (function.spread.rule == Spread::Rule::order && is_signed(type))
      filling = u64{1} << (bits_of(type) - 1);
    if (function.spread.rule == Spread::Rule::equality)
      filling = values_[1 - index] & ~undefined_[1 - index];
    if ((probe >> index & 1) != 0) filling = ~filling;
    return (values_[index] & ~undefined_[index]) | (filling & undefined_[index]);
  }

  void see(u32 probe, Outcome outcome) {
    if (probe == 0) first_ = outcome;
    changed_.result |= outcome.result ^ first_.result;
    changed_.carry |= outcome.carry != first_.carry;
  }

  // Which sources have an undefined bit.
  [[nodiscard]] u32 tainted_sources() const {
    u32 sources = 0;
    for (u32 i = 0; i < kSources; ++i) sources |= u32{undefined_[i] != 0} << i;
    return sources;
  }

  [[nodiscard]] Outcome undefined_outcome(const Function& function) const {
    const u64 all = all_bits_of(function.result);
    const u32 tainted = tainted_sources();
    const u32 width = std::max(bits_of(function.result),
                               function.result == Type::flag ? bits_of(function.sources[0]) : 0);
    const u64 control_bits = function.spread.wide_controls ? ~u64{0} : width - 1;
    for (u32 i = 0; i < kSources; ++i)
      if ((function.spread.controls >> i & 1) != 0 && (undefined_[i] & control_bits) != 0)
        return {all, true};
    switch (function.spread.rule) {
      case Spread::Rule::order:
      case Spread::Rule::equality:
      case Spread::Rule::bitwise: return {changed_.result & all, changed_.carry};
      case Spread::Rule::carry:
        return {(changed_.result | (0 - changed_.result)) & all, changed_.carry};
      case Spread::Rule::any_used: return {(changed_.result & all) != 0 ? all : 0, changed_.carry};
      case Spread::Rule::halves: {
        const u64 low = all >> bits_of(function.result) / 2;
        return {((tainted & 1) != 0 ? low : 0) | ((tainted & 2) != 0 ? all & ~low : 0)};
      }
      case Spread::Rule::any: break;
    }
    return {tainted != 0 ? all : 0, tainted != 0};
  }

 private:
  SourceBits values_{};
  SourceBits undefined_{};
  Outcome first_;
  Outcome changed_;
};

// Calls run(probe) for each way to clear or set the undefined bits of the tainted sources.
template <class Run>
void for_each_probe(const Function& function, u32 tainted_sources, Run run) {
  if (function.spread.rule == Spread::Rule::any || function.spread.rule == Spread::Rule::halves)
    return;
  for (u32 probe = 0; probe <= tainted_sources; ++probe)
    if ((probe & ~tainted_sources) == 0) run(probe);
}

Step redirected(Step step, u16 probes) {
  for (u32 i = 0; i < kSources; ++i) step.src[i] = static_cast<u16>(probes + 2 * i);
  step.dst = probes + kProbeResult;
  step.carry = probes + kProbeCarry;
  step.masked = false;
  return step;
}

void spread_over_lanes(Wave& wave, const Step& step, const Function& function, LaneMask lanes) {
  Shadow& shadow = *wave.shadow;
  const u32 sources = function.source_count();
  std::array<Probed, kMaxLanes> probed;
  u32 tainted_sources = 0;
  for_each_lane(lanes, [&](u32 lane) {
    for (u32 i = 0; i < sources; ++i) {
      const Type type = function.sources[i];
      probed[lane].set_source(i, type, lane_value(wave, step.src[i], lane, dwords_of(type)),
                              lane_shadow(shadow, step.src[i], lane, dwords_of(type)));
    }
    tainted_sources |= probed[lane].tainted_sources();
  });

  const Step trial = redirected(step, kProbeRows);
  for_each_probe(function, tainted_sources, [&](u32 probe) {
    for_each_lane(lanes, [&](u32 lane) {
      for (u32 i = 0; i < sources; ++i) {
        const u64 value = probed[lane].source(function, i, probe);
        wave.row(trial.src[i])[lane] = static_cast<u32>(value);
        wave.row(trial.src[i])[kMaxLanes + lane] = static_cast<u32>(value >> 32);
      }
    });
    trial.run(wave, &trial);
    for_each_lane(lanes, [&](u32 lane) {
      probed[lane].see(probe, {lane_value(wave, trial.dst, lane, dwords_of(function.result)),
                               wave.row(trial.carry)[lane] != 0});
    });
  });

  for_each_lane(lanes, [&](u32 lane) {
    const Outcome undefined = probed[lane].undefined_outcome(function);
    for (u32 i = 0; i < dwords_of(function.result); ++i)
      shadow.set_bits(step.dst + i, lane, static_cast<u32>(undefined.result >> (32 * i)));
    if (function.carries) shadow.set_bits(step.carry, lane, undefined.carry ? 1 : 0);
  });
}

}  // namespace

const Step* track_lane_function(Wave& wave, const Step* step) {
  const auto& function = step->payload<Function>();
  const Step& next = step[1];
  Shadow& shadow = *wave.shadow;
  const LaneMask active = wave.exec();
  LaneMask tainted = 0;
  for (std::size_t i = 0; i < function.sources.size(); ++i)
    tainted |= shadow.tainted(next.src[i], dwords_of(function.sources[i]));
  tainted &= active;

  if (tainted != 0) spread_over_lanes(wave, next, function, tainted);
  shadow.define(next.dst, dwords_of(function.result), active & ~tainted);
  if (function.carries) shadow.define(next.carry, 1, active & ~tainted);
  return step + 1;
}

const Step* track_scalar_function(Wave& wave, const Step* step) {
  const auto& function = step->payload<Function>();
  const Step& next = step[1];
  Shadow& shadow = *wave.shadow;
  const u32 sources = function.source_count();
  Probed probed;
  for (u32 i = 0; i < sources; ++i) {
    const Type type = function.sources[i];
    probed.set_source(i, type, read_scalar<u64>(wave, &next, i),
                      shadow.scalar_bits(next.src[i], dwords_of(type)));
  }

  if (probed.tainted_sources() != 0) {
    const Step trial = redirected(next, kProbeSlots);
    for_each_probe(function, probed.tainted_sources(), [&](u32 probe) {
      for (u32 i = 0; i < sources; ++i)
        wave.set_scalar(trial.src[i], probed.source(function, i, probe));
      trial.run(wave, &trial);
      probed.see(probe, {wave.scalar<u64>(trial.dst), wave.slots[trial.carry] != 0});
    });
  }
  const Outcome undefined = probed.undefined_outcome(function);
  shadow.set_scalar_bits(next.dst, dwords_of(function.result), undefined.result);
  if (function.carries) shadow.slots[next.carry] = undefined.carry ? 1 : 0;
  return step + 1;
}

const Step* check_exec(Wave& wave, const Step* step) {
  const LaneMask undefined = wave.shadow->scalar_bits(kExec, 2) & wave.all_lanes;
  if (undefined != 0) report_undefined(wave, step, {UndefinedUse::Kind::branch, undefined});
  wave.shadow->set_scalar_bits(kExec, 2, 0);
  return step + 1;
}

}  // namespace wavecheck::wave
