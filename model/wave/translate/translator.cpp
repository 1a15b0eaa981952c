#include "model/wave/translate/translator.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "model/target/unsupported.hpp"
#include "model/wave/state/context.hpp"
#include "model/wave/translate/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

using Cause = WaveStopped::Cause;

const Step* go_on_at(Wave&, const Step* step) { return &step->payload<Step>(); }

const Step* refuse(Wave& wave, const Step* step) {
  stop_wave(wave, step, static_cast<Cause>(step->constant[0]), step->payload<std::string>());
}

const Step* announce(Wave& wave, const Step* step) {
  wave.context->followers[step->constant[0]]->instruction(site_of(wave, step),
                                                          step->payload<Note>(), wave.exec());
  return step + 1;
}

const Step* announce_done(Wave& wave, const Step* step) {
  wave.context->followers[step->constant[0]]->instruction_done(site_of(wave, step),
                                                               step->payload<Note>());
  return step + 1;
}

struct Noted {
  mutable std::atomic<bool> already{false};
};

const Step* note_approximate(Wave& wave, const Step* step) {
  std::atomic<bool>& already = step->payload<Noted>().already;
  if (!already.load(std::memory_order_relaxed) && !already.exchange(true))
    wave.context->approximate.insert(step->operation->instruction.mnemonic);
  return step + 1;
}

// Code that cannot run stops a wave only if one gets there.
Lowered refusal(const Operation& operation, Cause cause, const std::string& reason) {
  const auto text = std::make_shared<const std::string>(reason);
  return {.steps = {{.run = refuse,
                     .constant = {static_cast<u64>(cause)},
                     .data = text.get(),
                     .operation = &operation}},
          .payloads = {text},
          .falls_through = false};
}

void prepend(Lowered& lowered, const Step& step) {
  lowered.steps.insert(lowered.steps.begin(), step);
}

void add_events(Lowered& lowered, const Operation& operation) {
  const bool goes_straight_on = lowered.falls_through && !lowered.branch_target;
  std::vector<Step> before;
  for (const auto& [observer, note] : operation.listeners) {
    const auto event = [&, index = observer, data = note.get()](Step::Run* run) {
      return Step{.run = run, .constant = {index}, .data = data, .operation = &operation};
    };
    if (note->before) before.push_back(event(announce));
    if (note->after && goes_straight_on) lowered.steps.push_back(event(announce_done));
  }
  lowered.steps.insert(lowered.steps.begin(), before.begin(), before.end());
}

}  // namespace

Program::Program(const Target& target, u64 address, std::span<const std::byte> code)
    : translator_(std::make_unique<Translator>(target, address, code)) {}

Program::~Program() = default;

Translator::Translator(const Target& target, u64 address, std::span<const std::byte> code)
    : target_(target), address_(address), code_(code), decoder_(target) {}

bool Translator::in_code(u64 address) const {
  return address % 4 == 0 && address - address_ < code_.size();
}

Operation& Translator::decode(Place place) {
  const Mode banks{target_.vgprs() > 256 ? place.mode & Mode::kVgprBanks : 0};
  const auto [found, is_new] = operations_.try_emplace({place.address, banks.bits});
  if (is_new) {
    found->second = {place.address, decoder_.decode(code_.subspan(place.address - address_))};
    if (banks.bits != 0) isa::select_vgpr_banks(found->second.instruction, banks.vgpr_banks());
  }
  return found->second;
}

Lowered Translator::lower(Operation& operation, Variant variant) {
  if (!operation.instruction.valid)
    return refusal(operation, Cause::bad_code,
                   "these bytes are no instruction of " + std::string(target_.name));
  Lowered lowered;
  try {
    lowered = InstructionSet::instance().lower(target_, variant, operation);
  } catch (const Unsupported& error) {
    return refusal(operation, Cause::unsupported, error.what());
  }
  if ((lowered.branch_target && !in_code(*lowered.branch_target)) ||
      (lowered.falls_through && !in_code(operation.address + operation.instruction.size)))
    return refusal(operation, Cause::bad_code, "execution would leave the code object");

  // Other threads may be reading what an earlier variant recorded.
  if (operation.reads.empty() && !lowered.reads.empty()) operation.reads = lowered.reads;
  if (operation.writes.empty() && !lowered.writes.empty()) operation.writes = lowered.writes;
  if (lowered.fidelity.level == Fidelity::Level::approximate) {
    const auto& noted = lowered.payloads.emplace_back(std::make_shared<const Noted>());
    prepend(lowered, {.run = note_approximate, .data = noted.get(), .operation = &operation});
  }
  return lowered;
}

const Step* Translator::entry(u64 address, Variant variant, std::span<Observer* const> observers) {
  if (!in_code(address)) return nullptr;
  const std::scoped_lock lock(mutex_);
  const Place start{address, std::exchange(variant.mode, kDefaultMode).bits};
  auto translation = std::ranges::find(translations_, variant, &Translation::variant);
  if (translation == translations_.end())
    translation = translations_.insert(translations_.end(), {variant});

  std::map<Place, Reached> reached;
  for (std::vector<Place> pending{start}; !pending.empty();) {
    const Place place = pending.back();
    pending.pop_back();
    if (translation->entries.contains(place) || reached.contains(place)) continue;
    Operation& operation = decode(place);
    variant.mode = {place.mode};
    auto& [decoded, lowered, next] = reached[place];
    decoded = &operation;
    lowered = lower(operation, variant);
    next = {place.address + operation.instruction.size,
            lowered.next_mode.value_or(variant.mode).bits};
    if (lowered.branch_target) pending.push_back({*lowered.branch_target, place.mode});
    if (lowered.falls_through) pending.push_back(next);
  }
  study(reached, observers);
  if (!reached.empty()) lay_out(std::move(reached), *translation);
  return translation->entries.at(start);
}

void Translator::study(std::map<Place, Reached>& instructions,
                       std::span<Observer* const> observers) {
  std::vector<Operation*> fresh;
  for (auto& [place, reached] : instructions) {
    auto& [operation, lowered, next] = reached;
    if (!studied_.insert(operation).second) continue;
    fresh.push_back(operation);
    if (lowered.falls_through) operation->next = &decode(next);
    if (lowered.branch_target) operation->target = &decode({*lowered.branch_target, place.mode});
  }
  if (!fresh.empty())
    for (Observer* observer : observers) observer->survey({fresh.data(), fresh.size()});
  for (Operation* operation : fresh)
    for (u32 i = 0; i < observers.size(); ++i)
      if (auto note = observers[i]->study(*operation))
        operation->listeners.push_back({i, std::move(note)});
  for (auto& [place, reached] : instructions) add_events(reached.lowered, *reached.operation);
}

// Each instruction is followed by the one that it falls through to, or else by a step that goes
// there.
void Translator::lay_out(std::map<Place, Reached> instructions, Translation& translation) {
  std::vector<Step>& steps = steps_.emplace_back();
  std::vector<std::pair<Place, std::size_t>> starts;
  std::vector<std::pair<std::size_t, Place>> links;
  for (auto at = instructions.begin(); at != instructions.end();) {
    const auto taken = instructions.extract(at);
    auto& [operation, lowered, next] = taken.mapped();
    starts.emplace_back(taken.key(), steps.size());
    steps.insert(steps.end(), lowered.steps.begin(), lowered.steps.end());
    std::ranges::move(lowered.payloads, std::back_inserter(payloads_));
    if (lowered.branch_target)
      links.emplace_back(steps.size() - 1, Place{*lowered.branch_target, taken.key().mode});

    at = lowered.falls_through ? instructions.find(next) : instructions.end();
    if (at != instructions.end()) continue;
    if (lowered.falls_through) {
      links.emplace_back(steps.size(), next);
      steps.push_back({.run = go_on_at, .operation = operation});
    }
    at = instructions.begin();
  }
  for (const auto& [place, index] : starts) translation.entries[place] = &steps[index];
  for (const auto& [index, place] : links) steps[index].data = translation.entries.at(place);
}

}  // namespace wavecheck::wave
