#include "model/check/race/access_note.hpp"

#include <algorithm>
#include <unordered_set>

#include "model/check/race/polling.hpp"

namespace wavecheck::check::race {
namespace {

using Role = MemoryInstruction::Role;

u8 channel_of(const Target& target, WaitQueue queue, u8 first, u8 end) {
  const auto queues = queues_of_channels(target);
  for (u8 channel = first; channel < end; ++channel)
    if (queues[channel] == queue) return channel;
  return first;  // the instruction has no such side
}

// The stores of gfx90a and gfx1100 have no scope bits: all of them write through.
bool stores_show_scope(const Target& target) {
  return target.generation != Generation::cdna2 && target.generation != Generation::rdna3;
}

Style style_of(const Target& target, const wave::Operation& operation,
               const MemoryInstruction& memory) {
  const Scope scope = std::min(memory.scope, Scope::device);
  Style style{.reach = scope, .declared = scope};
  if (memory.role == Role::atomic) {
    style = Style{.reach = Scope::device,
                  .declared = Scope::device,
                  .polls = memory.returns && is_poll(target, operation),
                  .compares = operation.instruction.mnemonic.find("cmps") != std::string::npos};
  } else if (memory.role == Role::store) {
    style.reach = std::max(scope, Scope::workgroup);
    if (!stores_show_scope(target)) style.declared = Scope::wave;
  } else if (memory.role == Role::load) {
    if (memory.non_temporal) style.declared = Scope::wave;
    style.polls = is_poll(target, operation);
    if (style.polls && style.declared == Scope::wave) style.declared = Scope::workgroup;
  } else {
    style.declared = Scope::wave;
  }
  return style;
}

AccessNote::Waits waits_of(const isa::Instruction& instruction) {
  using enum AccessNote::Waits;
  if (instruction.mnemonic == "s_barrier") return at_workgroup_barrier;
  if (instruction.mnemonic != "s_barrier_wait") return no;
  const auto id = static_cast<i16>(instruction.operands[0].integer);
  return id == -1 ? at_workgroup_barrier : id >= 0 ? at_named_barrier : no;
}

}  // namespace

std::array<WaitQueue, channel::kCount> queues_of_channels(const Target& target) {
  using enum WaitQueue;
  const bool gfx9 = target.major == 9;
  return {lds,
          flat_lds,
          gfx9 ? load : async_load,
          async_store,
          tensor,
          load,
          gfx9 ? flat_memory : store,
          async_store,
          tensor,
          async_load,
          scalar};
}

Conflict conflict_of(Style a, Style b, Scope scope) {
  if (a.kind > b.kind) std::swap(a, b);
  const auto unless = [](bool harmless) { return harmless ? Conflict::none : Conflict::race; };
  if (b.kind == AccessKind::read || a.kind == AccessKind::atomic) return Conflict::none;
  // A loop of compare-and-swap starts from a plain load, whose value it checks.
  if (a.kind == AccessKind::read)
    return unless(b.compares || (a.declared >= scope && b.reach >= scope));
  if (b.kind == AccessKind::atomic)
    return unless(a.declared >= scope || (b.polls && a.reach >= scope));
  return a.declared >= scope && b.declared >= scope ? Conflict::none
                                                    : Conflict::race_unless_same_value;
}

std::unique_ptr<AccessNote> note_of(const Target& target, const wave::Operation& operation) {
  const std::string& name = operation.instruction.mnemonic;
  auto note = std::make_unique<AccessNote>();
  const MemoryInstruction& memory = note->memory =
      memory_instruction(target, operation.instruction);
  note->waits = waits_of(operation.instruction);
  if (memory.role == Role::none && note->waits == AccessNote::Waits::no) return nullptr;
  note->before = true;
  note->acquires_globally = name == "ds_gws_barrier";
  if (memory.role < Role::load || memory.role > Role::store_from_lds) return note;
  if (name.starts_with("scratch_") && memory.role != Role::load_to_lds) return note;

  note->style = style_of(target, operation, memory);
  note->lds_channel = channel_of(target, memory.lds_queue, channel::kLds, channel::kLoad);
  note->global_channel = channel_of(target, memory.queue, channel::kLoad, channel::kCount);
  const bool in_lds = name.starts_with("ds_");
  note->acquires_in_lds =
      (in_lds || name.starts_with("flat_")) && (memory.returns || note->style.polls);
  note->acquires_globally =
      !in_lds &&
      (memory.returns || (memory.role == Role::load && note->style.declared != Scope::wave));
  note->accesses = true;
  note->after = memory.role != Role::load || note->acquires_globally;
  return note;
}

FlagUse flag_use_of(const wave::Operation& entry) {
  FlagUse use;
  std::unordered_set<const wave::Operation*> seen;
  for (std::vector<const wave::Operation*> pending{&entry}; !pending.empty();) {
    const wave::Operation* operation = pending.back();
    pending.pop_back();
    if (operation == nullptr || !seen.insert(operation).second) continue;
    const std::string& name = operation->instruction.mnemonic;
    // There is no telling where these lead.
    if (name.starts_with("s_s") && name.find("pc_") != std::string::npos) return {true, true, true};
    if (name.starts_with("s_call") || name.starts_with("s_add_pc")) return {true, true, true};
    for (const auto& listener : operation->listeners) {
      const auto* note = dynamic_cast<const AccessNote*>(listener.note.get());
      if (note == nullptr) continue;
      use.in_lds |= note->acquires_in_lds;
      use.global |= note->acquires_globally;
      use.plain |= note->acquires_globally && note->style.reach < Scope::device;
    }
    pending.insert(pending.end(), {operation->next, operation->target});
  }
  return use;
}

}  // namespace wavecheck::check::race
