// Which memory operations of one wave are known to be complete.
//
//   tracker.execute(instruction);                           // each one whose role is not `none`
//   const Ticket ticket = tracker.latest(instruction.queue);
//   ...
//   if (tracker.is_outstanding(ticket)) ...
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "model/wave/interface/wait_counters.hpp"

namespace wavecheck::check {

using wave::kQueues;
using wave::MemoryEffect;
using wave::WaitQueue;

struct Ticket {
  WaitQueue queue = WaitQueue::load;
  u64 number = 0;  // from 1, in its queue; 0 is never outstanding
};

class WaitTracker {
 public:
  explicit WaitTracker(const Target& target) {
    for (std::size_t i = 0; i < kQueues; ++i)
      capacity_[i] = is_ordered(WaitQueue(i)) ? capacity_of(target, WaitQueue(i)) : ~u64{0};
  }

  // Returns a bit for each queue in which that retired something: by a wait, or by a full counter.
  u32 execute(const MemoryEffect& instruction) {
    u32 changed = 0;
    if (instruction.role == MemoryEffect::Role::wait) {
      for (u32 queues = busy_; queues != 0; queues &= queues - 1) {
        const auto i = static_cast<std::size_t>(std::countr_zero(queues));
        if (instruction.leaves[i] != MemoryEffect::kAnyNumber)
          changed |= leave(i, instruction.leaves[i]);
      }
      return changed;
    }
    busy_ |= instruction.raises;
    for (u32 queues = instruction.raises; queues != 0; queues &= queues - 1) {
      const auto i = static_cast<std::size_t>(std::countr_zero(queues));
      ++issued_[i];
      changed |= leave(i, capacity_[i]);
    }
    return changed;
  }

  [[nodiscard]] Ticket latest(WaitQueue queue) const { return {queue, issued_[index_of(queue)]}; }
  // The operations of the queue up to this number are complete.
  [[nodiscard]] u64 retired(WaitQueue queue) const { return retired_[index_of(queue)]; }
  [[nodiscard]] bool is_outstanding(Ticket ticket) const {
    return ticket.number > retired(ticket.queue);
  }
  // The weakest wait that would retire it now: see wait_text.
  [[nodiscard]] u32 count_that_retires(Ticket ticket) const {
    return is_ordered(ticket.queue)
               ? static_cast<u32>(issued_[index_of(ticket.queue)] - ticket.number)
               : 0;
  }

  // As if the wait had been executed that count_that_retires names.
  void retire(Ticket ticket) { leave(index_of(ticket.queue), count_that_retires(ticket)); }

 private:
  u32 leave(std::size_t queue, u64 count) {
    if (issued_[queue] - retired_[queue] <= count) return 0;
    retired_[queue] = issued_[queue] - count;
    if (count == 0) busy_ &= ~(1U << queue);
    return 1U << queue;
  }

  u32 busy_ = 0;  // a bit for each queue that has something outstanding
  std::array<u64, kQueues> issued_{};
  std::array<u64, kQueues> retired_{};
  std::array<u64, kQueues> capacity_{};
};

}  // namespace wavecheck::check
