#include "model/check/race/lockstep.hpp"

#include <vector>

#include "model/check/common/code_graph.hpp"

namespace wavecheck::check::race {
namespace {

using wave::Addressing;
using wave::BarrierUse;
using wave::Operation;

// Whether its wave does nothing that matters before it waits for the barrier.
bool is_followed_by_wait(const Operation& signal) {
  for (const Operation* at = signal.next; at != nullptr; at = at->next) {
    const wave::Effects& effects = at->effects;
    if (effects.barrier != BarrierUse::none)
      return effects.barrier == BarrierUse::waits_for_workgroup;
    if (effects.control != wave::Control::none || effects.memory.is_access() ||
        effects.memory.role == MemoryEffect::Role::cache)
      break;
  }
  return false;
}

bool has_simple_barrier(const Operation& operation) {
  const BarrierUse use = operation.effects.barrier;
  return use == BarrierUse::none || use == BarrierUse::waits_for_workgroup ||
         (use == BarrierUse::signals_workgroup && is_followed_by_wait(operation));
}

// A bit for each queue that must be empty before a barrier shows the access to the workgroup.
u32 queues_to_drain(const Target& target, const AccessNote& note, bool keeps_order) {
  const MemoryEffect& memory = note.memory;
  if (!memory.is_access() || (memory.addressing == Addressing::scratch && !memory.is_transfer()))
    return 0;
  const auto queues = queues_of_channels(target);
  const bool in_lds = memory.addressing == Addressing::lds;
  const u8 global = note.global_channel;
  u32 bits = 0;
  if (in_lds || memory.addressing == Addressing::flat || memory.is_transfer())
    bits |= 1U << index_of(queues[note.lds_channel]);
  if (!in_lds && global != channel::kScalar &&
      !(keeps_order && (global == channel::kLoad || global == channel::kStore)))
    bits |= 1U << index_of(queues[global]);
  return bits;
}

u32 queues_drained_by(const MemoryEffect& memory) {
  u32 bits = 0;
  for (std::size_t i = 0; memory.role == MemoryEffect::Role::wait && i < kQueues; ++i)
    bits |= memory.leaves[i] == 0 ? 1U << i : 0;
  return bits;
}

// `filled` has the queues that each instruction may leave not empty.
bool drains_before_barriers(const CodeGraph& code, std::vector<u32> filled) {
  std::vector<CodeGraph::Index> open;
  for (CodeGraph::Index at = 0; at < code.size(); ++at)
    if (filled[at] != 0) open.push_back(at);
  bool drains = true;
  while (drains && !open.empty()) {
    const CodeGraph::Index at = open.back();
    open.pop_back();
    code.for_each_successor(at, [&](CodeGraph::Index next) {
      const wave::Effects& effects = code[next].effects;
      drains &= effects.barrier == BarrierUse::none;
      const u32 news = filled[at] & ~queues_drained_by(effects.memory) & ~filled[next];
      filled[next] |= news;
      if (news != 0) open.push_back(next);
    });
  }
  return drains;
}

}  // namespace

bool runs_in_lockstep(const CheckerSetup& setup, std::span<const Operation* const> operations,
                      bool keeps_order) {
  const CodeGraph code(operations);
  std::vector<u32> filled(code.size());
  FlagUse flags;
  for (CodeGraph::Index at = 0; at < code.size(); ++at) {
    const Operation& operation = code[at];
    const bool leaves =
        code.is_exit(at) && (operation.next != nullptr || operation.target != nullptr);
    if (leaves || operation.effects.leads_to_unknown_code() || !has_simple_barrier(operation))
      return false;
    if (const auto note = note_of(setup, operation, {})) {
      flags.add(*note);
      filled[at] = queues_to_drain(setup.target, *note, keeps_order);
    }
  }
  return !flags.in_lds && !flags.global && !flags.may_signal_other_streams() &&
         drains_before_barriers(code, std::move(filled));
}

}  // namespace wavecheck::check::race
