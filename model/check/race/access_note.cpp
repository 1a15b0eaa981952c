#include "model/check/race/access_note.hpp"

#include <algorithm>
#include <unordered_set>

#include "model/check/race/lanes/copies.hpp"
#include "model/wave/interface/polling.hpp"

namespace wavecheck::check::race {
namespace {

using wave::Addressing;
using Role = MemoryEffect::Role;

u8 channel_of(const Target& target, WaitQueue queue, u8 first, u8 end) {
  const auto queues = queues_of_channels(target);
  for (u8 channel = first; channel < end; ++channel)
    if (queues[channel] == queue) return channel;
  return first;  // the instruction has no such side
}

Style style_of(const CheckerSetup& setup, const wave::Operation& operation) {
  const Target& target = setup.target;
  const MemoryEffect& memory = operation.effects.memory;
  const Scope scope = memory.scope;
  Style style{.reach = scope, .declared = scope};
  if (memory.role == Role::atomic) {
    style.polls = memory.returns && is_poll(operation);
    style.compares = memory.compares;
    style.rounds = setup.selection.contains(finding::Kind::nondeterministic) &&
                   (memory.rounds || (memory.compares && retries_float_sum(operation)));
  } else if (memory.role == Role::store) {
    style.reach = std::max(scope, Scope::workgroup);
    // Where all stores write through, none shows that it is atomic.
    if (target.cache_control == CacheControl::bypass_bits) style.declared = Scope::wave;
  } else if (memory.role == Role::load) {
    if (memory.non_temporal) style.declared = Scope::wave;
    style.polls = is_poll(operation);
    if (style.polls && style.declared == Scope::wave) style.declared = Scope::workgroup;
  } else {
    style.declared = Scope::wave;
  }
  return style;
}

}  // namespace

std::array<WaitQueue, channel::kCount> queues_of_channels(const Target& target) {
  using enum WaitQueue;
  const bool shared_counters = target.wait_counters == WaitCounters::shared;
  return {lds,
          flat_lds,
          target.loads_to_lds ? load : async_load,
          async_store,
          tensor,
          load,
          shared_counters ? flat_memory : store,
          async_store,
          tensor,
          async_load,
          scalar};
}

Conflict conflict_of(Style a, Style b, Scope scope) {
  if (a.kind > b.kind) std::swap(a, b);
  const auto unless = [](bool harmless) { return harmless ? Conflict::none : Conflict::race; };
  if (b.kind == AccessKind::read) return Conflict::none;
  if (b.kind == AccessKind::atomic && b.declared < scope) return Conflict::race;
  if (a.kind == AccessKind::atomic) {
    if (a.declared < scope) return Conflict::race;
    return a.rounds && b.rounds ? Conflict::rounding : Conflict::none;
  }
  // A loop of compare-and-swap starts from a plain load, whose value it checks.
  if (a.kind == AccessKind::read)
    return unless(b.compares || (a.declared >= scope && b.reach >= scope));
  if (b.kind == AccessKind::atomic)
    return unless(a.declared >= scope || (b.polls && a.reach >= scope));
  return a.declared >= scope && b.declared >= scope ? Conflict::none
                                                    : Conflict::race_unless_same_value;
}

bool lack_scope(Style a, Style b, Scope scope) {
  const auto is_atomic = [](Style style) {
    return style.kind == AccessKind::atomic || style.declared != Scope::wave;
  };
  return is_atomic(a) && is_atomic(b) && (a.declared < scope || b.declared < scope);
}

bool hides_atomic(const Target& target, AccessKind kind, bool in_one_cache) {
  if (target.cache_control == CacheControl::scope_bits) return false;
  return in_one_cache ||
         (kind == AccessKind::write && target.cache_control == CacheControl::bypass_bits);
}

std::unique_ptr<AccessNote> note_of(const CheckerSetup& setup, const wave::Operation& operation,
                                    Surroundings surroundings) {
  using enum wave::BarrierUse;
  const Target& target = setup.target;
  const MemoryEffect& memory = operation.effects.memory;
  const wave::BarrierUse barrier = operation.effects.barrier;
  const auto [is_worth_following, stores_constants, in_lockstep] = surroundings;
  const bool selects = is_worth_following && !memory.is_access();
  const bool jumps = operation.effects.leads_to_unknown_code();
  if (memory.role == Role::none && barrier != waits_for_workgroup && barrier != waits_for_named &&
      barrier != waits_for_cluster && !selects && !jumps)
    return nullptr;
  auto note = std::make_unique<AccessNote>();
  note->memory = memory;
  note->barrier = barrier;
  note->selects = selects;
  note->jumps = jumps;
  note->exchanges = exchanges_lanes(operation);
  note->stores_constants = stores_constants;
  note->in_lockstep = in_lockstep;
  note->before = !in_lockstep || selects || note->exchanges || memory.invalidates;
  note->ignores_runtime = memory.role == Role::load && memory.addressing == Addressing::scalar;
  note->acquires_globally = barrier == waits_for_grid || barrier == waits_for_cluster;
  note->accesses = memory.is_access();
  if (!memory.is_access() || (memory.addressing == Addressing::scratch && !memory.is_transfer()))
    return note;

  note->style = style_of(setup, operation);
  note->lds_channel = channel_of(target, memory.lds_queue, channel::kLds, channel::kLoad);
  note->global_channel = channel_of(target, memory.queue, channel::kLoad, channel::kCount);
  const bool in_lds = memory.addressing == Addressing::lds;
  note->acquires_in_lds =
      (in_lds || memory.addressing == Addressing::flat) && (memory.returns || note->style.polls);
  note->acquires_globally =
      !in_lds &&
      (memory.returns || (memory.role == Role::load && note->style.declared != Scope::wave));
  note->may_begin_update = memory.role == Role::load && (!in_lds || is_worth_following);
  note->after = !in_lds && (memory.role != Role::load || note->acquires_globally);
  return note;
}

const AccessNote* note_on(const wave::Operation& operation) {
  for (const auto& listener : operation.listeners)
    if (const auto* note = dynamic_cast<const AccessNote*>(listener.note.get())) return note;
  return nullptr;
}

void FlagUse::add(const AccessNote& note) {
  in_lds |= note.acquires_in_lds;
  global |= note.acquires_globally;
  plain |= note.acquires_globally && note.barrier != wave::BarrierUse::waits_for_cluster &&
           note.style.reach < Scope::device;
  const MemoryEffect& memory = note.memory;
  awaits |= note.acquires_globally && (memory.role != Role::atomic || note.style.polls);
  if (memory.role == Role::store) of_stores = std::max(of_stores, note.style.declared);
  if (memory.writes_back) of_write_backs = std::max(of_write_backs, memory.scope);
  if (memory.invalidates) of_invalidations = std::max(of_invalidations, memory.scope);
}

FlagUse flag_use_of(const wave::Operation& entry) {
  FlagUse use;
  std::unordered_set<const wave::Operation*> seen;
  for (std::vector<const wave::Operation*> pending{&entry}; !pending.empty();) {
    const wave::Operation* operation = pending.back();
    pending.pop_back();
    if (operation == nullptr || !seen.insert(operation).second) continue;
    if (operation->effects.leads_to_unknown_code()) return FlagUse::of_unknown_code();
    if (const AccessNote* note = note_on(*operation)) use.add(*note);
    pending.insert(pending.end(), {operation->next, operation->target});
  }
  return use;
}

}  // namespace wavecheck::check::race
