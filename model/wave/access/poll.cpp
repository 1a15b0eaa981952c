#include "model/wave/access/poll.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "model/wave/base/lanes.hpp"
#include "model/wave/interface/polling.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
// A wave is taken to wait when it finds the same value in the same place as the last time.
const Step* watch_poll(Wave& wave, const Step* step) {
  // The host may move a load before an earlier store; the waits of a fence forbid that.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  const Located& located = wave.worker->located;
  if (located.group_count == 0) return step + 1;
  const LaneGroup& group = located.storage[0];
  const std::byte* place = group.data + located.offsets[first_lane(group.lanes)];
  u32 value = 0;
  std::memcpy(&value, place, std::min(group.bytes, 4U));
  const u64 seen = reinterpret_cast<std::uintptr_t>(place) ^ std::rotr(u64{value}, 20);
  WorkerState::Polls& polls = wave.worker->polls;
  if (group.allocation != nullptr)
    polls.reach = std::max(polls.reach, WorkerState::reach_of(*group.allocation));
  // The place has a say in the slot, since one instruction may read several flags in turn.
  const u64 slot =
      step->operation->address / 8 + (group.address + located.offsets[first_lane(group.lanes)]) / 4;
  if (std::exchange(wave.last_polls[slot % wave.last_polls.size()], seen) == seen) {
    constexpr i32 kCost = 64;
    wave.polled = polls.any_repeated = true;
    wave.budget -= kCost;
  } else {
    polls.any_changed = true;
  }
  return step + 1;
}

void watch_if_polling(Lowering& lowering) {
  if (may_poll(lowering.effects().memory)) lowering.emit({.run = watch_poll});
}

}  // namespace wavecheck::wave
