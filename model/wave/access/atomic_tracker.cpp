#include "model/wave/access/atomic_tracker.hpp"

#include <algorithm>
#include <mutex>

#include "model/wave/access/atomic.hpp"
#include "model/wave/access/tracking.hpp"
#include "model/wave/alu/spread.hpp"
#include "model/wave/state/lane_operand.hpp"
#include "model/wave/state/origins.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

using Rule = Atomic::Rule;

struct Value {
  u64 bits;
  u64 undefined;
  memory::Origin origin;

  [[nodiscard]] u64 extreme(u32 high) const {
    return high != 0 ? bits | undefined : bits & ~undefined;
  }
};

Value operand(Wave& wave, Row row, u32 lane, u32 dwords) {
  const Shadow& shadow = *wave.shadow;
  return {lane_value(wave, row, lane, dwords),
          shadow.bits(row, lane) | (dwords == 2 ? u64{shadow.bits(row + 1U, lane)} << 32 : 0),
          shadow.origin_in(row, dwords, lane_bit(lane))};
}

// The bits of the new value that the undefined ones can change.
u64 probe(const Atomic& atomic, Value old, Value first, Value second) {
  const auto outcome = [&](u32 highs) {
    return atomic.update(old.extreme(highs & 1), first.extreme(highs & 2),
                         second.extreme(highs & 4));
  };
  u64 changed = 0;
  for (u32 highs = 1; highs < 8; ++highs) changed |= outcome(highs) ^ outcome(0);
  return changed;
}

}  // namespace

bool AtomicTracker::begin(const LaneGroup& group) const {
  if (wave_.shadow == nullptr) return false;
  const ShadowView view(wave_, step_, group);
  view.note_store(group.bytes);
  const u32 dwords = step_->payload<Atomic>().bytes / 4;
  if (((wave_.shadow->tainted(step_->src[0], dwords) |
        wave_.shadow->tainted(step_->src[1], dwords)) &
       group.lanes) != 0)
    return true;
  memory::MemoryShadow* const shadow = view.shadow();
  if (shadow == nullptr || shadow->defined_below() == shadow->size()) return false;
  if (group.space == Space::lds) shadow->look_ahead();
  u64 undefined = 0;
  for_each_lane(group.lanes, [&](u32 lane) {
    undefined |= view.undefined_bits(wave_.worker->located.offsets[lane], group.bytes);
  });
  return undefined != 0;
}

u64 AtomicTracker::track(const LaneGroup& group, u32 lane, const std::function<u64()>& update) {
  // Memory and its shadow must change as one.
  static std::mutex mutex;
  std::unique_lock lock(mutex, std::defer_lock);
  if (group.space == Space::global) lock.lock();

  const auto& atomic = step_->payload<Atomic>();
  const u32 offset = wave_.worker->located.offsets[lane];
  ShadowView view(wave_, step_, group);
  const u64 undefined = view.undefined_bits(offset, group.bytes);
  const Value old{update(), undefined,
                  undefined != 0 ? view.origin(offset, undefined) : memory::kOwnMemory};
  const Value first = operand(wave_, step_->src[0], lane, atomic.bytes / 4);
  const Value second = operand(wave_, step_->src[1], lane, atomic.bytes / 4);
  tracked_ |= lane_bit(lane);
  returned_bits_[lane] = old.undefined;
  returned_origins_[lane] = old.origin;
  if ((old.undefined | first.undefined | second.undefined) == 0) return old.bits;

  const auto store = [&](Value value) {
    view.write(lane, offset, group.bytes, value.undefined, value.origin);
  };
  const auto computed = [&] {
    return computed_from(wave_, step_, std::max({old.origin, first.origin, second.origin}));
  };
  switch (atomic.rule) {
    case Rule::replaces: store(first); break;
    case Rule::sum: {
      const u64 changed = probe(atomic, old, first, second);
      const u64 least = atomic.update(old.extreme(0), first.extreme(0), 0);
      store({0,
             carried_upward(changed, old.undefined | first.undefined,
                            (least & lowest_field(changed)) == 0),
             computed()});
      break;
    }
    case Rule::bitwise: {
      // A narrow atomic leaves the other bytes of its dword as they were.
      const u64 changed = probe(atomic, old, first, second);
      const u64 touched = atomic.update(0, first.bits, second.bits) |
                          ~atomic.update(~u64{0}, first.bits, second.bits) | first.undefined |
                          second.undefined;
      for (u32 byte = 0; byte < group.bytes; ++byte)
        if ((touched >> 8 * byte & 0xff) != 0)
          view.write(lane, u64{offset} + byte, 1, changed >> 8 * byte & 0xff, computed());
      break;
    }
    case Rule::expects_first:
    case Rule::expects_second: {
      const auto [expected, desired] =
          atomic.rule == Rule::expects_first ? std::pair(first, second) : std::pair(second, first);
      const u64 doubtful = old.undefined | expected.undefined;
      // An undefined expectation is a guess that was loaded from here, and a loop will mend it.
      if (expected.undefined != 0) returned_origins_[lane] |= memory::kEchoed;
      if (((old.bits ^ expected.bits) & ~doubtful) != 0) break;
      if ((old.undefined & ~expected.undefined) != 0)
        store({0, ~u64{0}, computed()});
      else if (old.bits == expected.bits)
        store(desired);
      break;
    }
    case Rule::any: store({0, ~u64{0}, computed()}); break;
  }
  return old.bits;
}

void AtomicTracker::set_returned() const {
  if (wave_.shadow == nullptr) return;
  for (u32 i = 0; i < step_->payload<Atomic>().bytes / 4; ++i) {
    wave_.shadow->define(step_->dst + i, 1, wave_.exec());
    for_each_lane(tracked_, [&](u32 lane) {
      wave_.shadow->set_bits(step_->dst + i, lane, static_cast<u32>(returned_bits_[lane] >> 32 * i),
                             returned_origins_[lane]);
    });
  }
}

}  // namespace wavecheck::wave
