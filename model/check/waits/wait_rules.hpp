// When a register may be used after the memory operation that fills it. The checker of a running
// wave and `wavecheck lint` share these rules.
#pragma once

#include <optional>
#include <string>

#include "model/check/common/wait_tracker.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

struct Clash {
  wave::RegisterRange registers;
  bool overwrites;

  // "v1 is read before the operation that fills it"
  [[nodiscard]] std::string text() const;
};

// Whether `user` must not run while the result of `producer` is outstanding in `queue`.
std::optional<Clash> clash(const Target& target, const wave::Operation& producer, WaitQueue queue,
                           const wave::Operation& user);

// An operation has `younger` ones behind it in its queue. Gives their number once `next` has been
// issued, or nothing if that completes the operation: as a wait, or by filling the counter.
inline std::optional<u32> younger_after(const MemoryEffect& next, WaitQueue queue, u32 capacity,
                                        u32 younger) {
  if (next.role == MemoryEffect::Role::wait && next.leaves[index_of(queue)] <= younger)
    return std::nullopt;
  if (is_ordered(queue) && next.joins(queue)) ++younger;
  return younger < capacity ? std::optional(younger) : std::nullopt;
}

// The finding's message: the `fault`, and the wait that leaves `left` operations of the queue.
std::string missing_wait_message(const Target& target, const std::string& fault, WaitQueue queue,
                                 u32 left);
// Its note, at the operation that is not waited for.
std::string missing_wait_note(const wave::Operation& producer);

}  // namespace wavecheck::check
