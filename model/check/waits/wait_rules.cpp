#include "model/check/waits/wait_rules.hpp"

#include <fmt/core.h>

#include "model/check/common/register_use.hpp"

namespace wavecheck::check {
namespace {

using wave::Operation;
using wave::RegisterRange;

// Which halves of these registers it reads or writes: bit 0 for the low ones, bit 1 for the high.
u32 halves_used(const Operation& operation, RegisterRange registers) {
  u32 used = 0;
  for (const auto* ranges : {&operation.reads, &operation.writes})
    for (const RegisterRange range : *ranges)
      if (overlap(range, registers)) used |= static_cast<u32>(range.halves);
  return used;
}

}  // namespace

std::string Clash::text() const {
  return fmt::format("{} is {} before the operation that fills it", registers_text(registers),
                     overwrites ? "overwritten" : "read");
}

std::optional<Clash> clash(const Target& target, const Operation& producer, WaitQueue queue,
                           const Operation& user) {
  for (const RegisterRange result : producer.writes) {
    std::optional<RegisterRange> registers = shared(user.reads, result);
    const bool overwrites = !registers;
    if (overwrites) registers = shared(user.writes, result);
    if (!registers || (halves_used(producer, *registers) & halves_used(user, *registers)) == 0)
      continue;
    // Results of one queue arrive in order, though some targets only count their loads in order.
    // The lanes of a FLAT load that go to memory arrive with the loads, however they are counted.
    const WaitQueue arrival = queue == WaitQueue::flat_memory ? WaitQueue::load : queue;
    const MemoryEffect& next = user.effects.memory;
    const bool follows = next.raises != 0 && next.addressing != wave::Addressing::flat &&
                         next.queue == arrival && is_ordered(arrival) &&
                         (arrival != WaitQueue::load || target.loads_write_in_order);
    if (!overwrites || !follows) return Clash{*registers, overwrites};
  }
  return std::nullopt;
}

std::string missing_wait_message(const Target& target, const std::string& fault, WaitQueue queue,
                                 u32 left) {
  return fmt::format("{} is waited for; `{}` would do", fault, wait_text(target, queue, left));
}

std::string missing_wait_note(const Operation& producer) {
  return fmt::format("issued here, by `{}`", producer.instruction.text);
}

}  // namespace wavecheck::check
