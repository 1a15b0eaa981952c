#include "model/wave/translate/translator.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "model/target/unsupported.hpp"
#include "model/wave/instructions/chapters.hpp"
#include "model/wave/state/vector_skip.hpp"
#include "model/wave/state/worker_state.hpp"
#include "model/wave/translate/shortcut.hpp"

namespace wavecheck::wave {
namespace {

using Cause = WaveStopped::Cause;

const Step* refuse(Wave& wave, const Step* step) {
  stop_wave(wave, step, static_cast<Cause>(step->constant[0]), step->payload<std::string>());
}

// Code that cannot run stops a wave only if one gets there.
Lowered refusal(const Operation& operation, Cause cause, const std::string& reason) {
  const auto text = std::make_shared<const std::string>(reason);
  return {.steps = {{.run = refuse,
                     .constant = {static_cast<u64>(cause)},
                     .data = text.get(),
                     .operation = &operation}},
          .roles = {{}},
          .payloads = {text},
          .falls_through = false};
}

bool has_events(const Operation& operation) {
  return std::ranges::any_of(operation.listeners, [](const Operation::Listener& listener) {
    return listener.note->before || listener.note->after;
  });
}

}  // namespace

Translator::Translator(const Target& target, u64 address, std::span<const std::byte> code,
                       u8 llvm_release, Passes passes)
    : target_(target),
      address_(address),
      code_(code),
      llvm_release_(llvm_release),
      passes_(passes) {}

bool Translator::in_code(u64 address) const {
  return address % 4 == 0 && address - address_ < code_.size();
}

// Instructions of one word repeat often, and LLVM is slowest at decoding those.
isa::Instruction Translator::instruction_at(const Listing& listing, u64 address) const {
  const std::span code = code_.subspan(address - address_);
  u64 bits = 0;
  std::memcpy(&bits, code.data(), std::min(code.size(), sizeof bits));
  const auto known = listing.single_words.find(static_cast<u32>(bits));
  if (known == listing.single_words.end() || code.size() < sizeof bits)
    return listing.decoder.decode(code);
  isa::Instruction instruction = *known->second;
  instruction.bits = bits;
  return instruction;
}

Decoded& Translator::decode(Listing& listing, Place place) const {
  const Mode banks{target_.vgprs() > 256 ? place.mode & Mode::kVgprBanks : 0};
  const auto [found, is_new] =
      listing.operations.try_emplace({place.address, banks.bits | (place.mode & kVectorSkip)});
  if (!is_new) return found->second;
  Operation& operation = found->second.operation;
  operation.address = place.address;
  operation.wave_size = listing.wave_size;
  operation.llvm_release = llvm_release_;
  isa::Instruction& instruction = operation.instruction = instruction_at(listing, place.address);
  if (banks.bits != 0)
    isa::select_vgpr_banks(instruction, banks.vgpr_banks());
  else if (instruction.valid && instruction.size == sizeof(u32))
    listing.single_words.try_emplace(static_cast<u32>(instruction.bits), &instruction);
  return found->second;
}

Lowered Translator::lower(Decoded& decoded, Variant variant) const {
  Operation& operation = decoded.operation;
  if (!operation.instruction.valid)
    return refusal(operation, Cause::bad_code,
                   "these bytes are no instruction of " + std::string(target_.name));
  Lowered lowered;
  try {
    lowered = instruction_set().lower(target_, variant, operation);
  } catch (const Unsupported& error) {
    return refusal(operation, Cause::unsupported, error.what());
  }
  if (skips_vector_instructions(variant.mode) && lowered.effects.unit != Unit::scalar) lowered = {};
  if ((lowered.branch_target && !in_code(*lowered.branch_target)) ||
      (lowered.falls_through && !in_code(operation.address + operation.instruction.size)))
    return refusal(operation, Cause::bad_code, "execution would leave the code object");

  // Other threads may be reading what an earlier variant recorded.
  if (!std::exchange(decoded.described, true)) {
    operation.reads = lowered.reads;
    operation.writes = lowered.writes;
    operation.effects = lowered.effects;
  }
  return lowered;
}

Reached Translator::reach(Place place, const Translation& translation) {
  Variant variant = translation.variant;
  variant.mode = {place.mode};
  Reached reached{&decode(*translation.listing, place)};
  const Operation& operation = reached.decoded->operation;
  Lowered lowered = lower(*reached.decoded, variant);
  if (lowered.falls_through)
    reached.next = {place.address + operation.instruction.size,
                    lowered.next_mode.value_or(variant.mode).bits};
  if (lowered.branch_target) reached.target = {*lowered.branch_target, place.mode};
  reached.approximate = lowered.fidelity.level == Fidelity::Level::approximate;
  reached.ends_wave = lowered.effects.control == Control::end;
  if (only_computes(lowered)) reached.shortcut = shortcut_of(lowered, translation.fused);
  if (!translation.passes.dead_results)
    reached.live_after = LiveRegisters::all();
  else if (!reached.shortcut)
    reached.use = RegisterUse(lowered);
  // Fresh memory is a large part of a translation's cost, so only what may run is kept.
  if (!reached.shortcut || variant.needs.definedness) reached.steps = std::move(lowered.steps);
  if (!reached.shortcut) reached.roles = std::move(lowered.roles);
  std::ranges::move(lowered.payloads, std::back_inserter(payloads_));
  return reached;
}

Translator::Batch Translator::reach_all(Place start, const Translation& translation) {
  Batch batch;
  for (std::vector<std::pair<Place, bool>> pending{{start, false}}; !pending.empty();) {
    const auto [place, follows] = pending.back();
    pending.pop_back();
    if (translation.entries.contains(place)) continue;
    const auto [found, is_new] = batch.try_emplace(place);
    Reached& reached = found->second;
    if (is_new) reached = reach(place, translation);
    reached.is_entry = !is_new || !follows;
    if (is_new && reached.target) pending.emplace_back(*reached.target, false);
    if (is_new && reached.next) pending.emplace_back(*reached.next, true);
  }
  for (auto at = batch.begin(); at != batch.end(); ++at) {
    Reached& reached = at->second;
    const auto next = std::next(at);
    if (next != batch.end() && next->first == reached.next && !next->second.is_entry)
      reached.following = &next->second;
  }
  return batch;
}

Translator::Translation& Translator::translation_for(Variant variant) {
  const auto known = std::ranges::find(translations_, variant, &Translation::variant);
  if (known != translations_.end()) return *known;
  const auto listing =
      listings_
          .try_emplace(variant.wave_size,
                       Listing{{target_, variant.wave_size}, static_cast<u8>(variant.wave_size)})
          .first;
  const Passes passes = variant.level == CpuLevel::baseline ? kNoPasses : passes_;
  return translations_.emplace_back(
      Translation{variant, &listing->second, passes,
                  passes.fusing ? FusedTable::of(variant.level, variant.wave_size) : nullptr});
}

// All registers are live where the code goes on outside the batch, as after a call or a return.
void Translator::find_live_registers(Batch& batch) {
  struct Node {
    Reached* reached;
    std::array<const Reached*, 2> successors{};
  };
  std::vector<Node> nodes;
  nodes.reserve(batch.size());
  for (auto at = batch.rbegin(); at != batch.rend(); ++at) {
    Reached& reached = at->second;
    if (reached.shortcut)
      reached.use = RegisterUse(*reached.shortcut, !reached.decoded->operation.listeners.empty());
    Node& node = nodes.emplace_back(Node{&reached});
    bool leaves = !reached.next && !reached.target && !reached.ends_wave;
    const std::array places{reached.next, reached.target};
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (!places[i]) continue;
      const auto found = batch.find(*places[i]);
      leaves |= found == batch.end();
      if (found != batch.end()) node.successors[i] = &found->second;
    }
    if (leaves) reached.live_after = LiveRegisters::all();
  }
  for (bool grew = true; std::exchange(grew, false);)
    for (const auto& [reached, successors] : nodes) {
      LiveRegisters live = reached->live_after;
      for (const Reached* next : successors)
        if (next != nullptr) live.add(next->use.live_before(next->live_after));
      grew |= live != std::exchange(reached->live_after, live);
    }
}

// Compilers put a few instructions between the signal and the wait of a split barrier. If those
// only compute, no other wave can tell if the signal comes after them, where one step does both.
void Translator::join_barriers(Batch& batch) {
  const auto use_of = [](const Reached& each) { return each.decoded->operation.effects.barrier; };
  for (auto& [place, signal] : batch) {
    if (use_of(signal) != BarrierUse::signals_workgroup || has_events(signal.decoded->operation))
      continue;
    Reached* wait = signal.following;
    while (wait != nullptr && wait->shortcut && !wait->target &&
           !has_events(wait->decoded->operation))
      wait = wait->following;
    if (wait == nullptr || use_of(*wait) != BarrierUse::waits_for_workgroup) continue;
    wait->delayed = std::exchange(signal.steps, {});
    signal.shortcut.emplace();
    for (Reached* each = &signal; each != wait; each = each->following)
      each->following->is_sealed = true;
  }
}

const Step* Translator::entry(u64 address, Variant variant, std::span<Observer* const> observers) {
  if (!in_code(address)) return nullptr;
  const std::scoped_lock lock(mutex_);
  const Place start{address, std::exchange(variant.mode, kDefaultMode).bits};
  Translation& translation = translation_for(variant);
  if (Batch batch = reach_all(start, translation); !batch.empty()) {
    study(batch, *translation.listing, observers);
    if (translation.passes.dead_results) find_live_registers(batch);
    if (translation.passes.whole_barriers) join_barriers(batch);
    lay_out(std::move(batch), translation);
  }
  return translation.entries.at(start);
}

void Translator::study(const Batch& batch, Listing& listing,
                       std::span<Observer* const> observers) const {
  const auto operation_at = [&](const std::optional<Place>& place) {
    return place ? &decode(listing, *place).operation : nullptr;
  };
  std::vector<Operation*> fresh;
  for (const auto& [place, reached] : batch) {
    if (std::exchange(reached.decoded->studied, true)) continue;
    Operation* operation = fresh.emplace_back(&reached.decoded->operation);
    operation->next = operation_at(reached.next);
    operation->target = operation_at(reached.target);
  }
  if (!fresh.empty())
    for (Observer* observer : observers) observer->survey({fresh.data(), fresh.size()});
  for (Operation* operation : fresh)
    for (u32 i = 0; i < observers.size(); ++i)
      if (auto note = observers[i]->study(*operation)) operation->add_listener(i, std::move(note));
}

}  // namespace wavecheck::wave
