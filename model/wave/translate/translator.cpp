#include "model/wave/translate/translator.hpp"

#include <algorithm>
#include <atomic>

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
  wave.context->tell_observers(
      [&](Observer& observer) { observer.instruction(site_of(wave, step), wave.exec()); });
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

}  // namespace

Program::Program(const Target& target, u64 address, std::span<const std::byte> code)
    : translator_(std::make_unique<Translator>(target, address, code)) {}

Program::~Program() = default;

Translator::Translator(const Target& target, u64 address, std::span<const std::byte> code)
    : target_(target), address_(address), code_(code), decoder_(target) {}

bool Translator::in_code(u64 address) const {
  return address % 4 == 0 && address - address_ < code_.size();
}

Operation& Translator::decode(u64 address) {
  const auto [found, is_new] = operations_.try_emplace(address);
  if (is_new) found->second = {address, decoder_.decode(code_.subspan(address - address_))};
  return found->second;
}

Lowered Translator::lower(u64 address, Variant variant) {
  Operation& operation = decode(address);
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
      (lowered.falls_through && !in_code(address + operation.instruction.size)))
    return refusal(operation, Cause::bad_code, "execution would leave the code object");

  // Other threads may be reading what an earlier variant recorded.
  if (operation.reads.empty() && !lowered.reads.empty()) operation.reads = lowered.reads;
  if (operation.writes.empty() && !lowered.writes.empty()) operation.writes = lowered.writes;
  if (lowered.fidelity.level == Fidelity::Level::approximate) {
    const auto& noted = lowered.payloads.emplace_back(std::make_shared<const Noted>());
    prepend(lowered, {.run = note_approximate, .data = noted.get(), .operation = &operation});
  }
  if (variant.needs.instructions) prepend(lowered, {.run = announce, .operation = &operation});
  return lowered;
}

const Step* Translator::entry(u64 address, Variant variant) {
  if (!in_code(address)) return nullptr;
  const std::scoped_lock lock(mutex_);
  auto translation = std::ranges::find(translations_, variant, &Translation::variant);
  if (translation == translations_.end())
    translation = translations_.insert(translations_.end(), {variant});

  std::map<u64, Lowered> reached;
  for (std::vector<u64> pending{address}; !pending.empty();) {
    const u64 next = pending.back();
    pending.pop_back();
    if (translation->entries.contains(next) || reached.contains(next)) continue;
    const Lowered& lowered = reached[next] = lower(next, variant);
    if (lowered.branch_target) pending.push_back(*lowered.branch_target);
    if (lowered.falls_through) pending.push_back(next + decode(next).instruction.size);
  }
  if (!reached.empty()) lay_out(reached, *translation);
  return translation->entries.at(address);
}

void Translator::lay_out(std::map<u64, Lowered>& instructions, Translation& translation) {
  std::vector<Step>& steps = steps_.emplace_back();
  std::vector<std::pair<u64, std::size_t>> starts;
  std::vector<std::pair<std::size_t, u64>> links;
  for (auto at = instructions.begin(); at != instructions.end();) {
    auto& [address, lowered] = *at++;
    starts.emplace_back(address, steps.size());
    steps.insert(steps.end(), lowered.steps.begin(), lowered.steps.end());
    std::ranges::move(lowered.payloads, std::back_inserter(payloads_));
    if (lowered.branch_target) links.emplace_back(steps.size() - 1, *lowered.branch_target);

    const u64 next = address + decode(address).instruction.size;
    if (lowered.falls_through && (at == instructions.end() || at->first != next)) {
      links.emplace_back(steps.size(), next);
      steps.push_back({.run = go_on_at});
    }
  }
  for (const auto& [address, index] : starts) translation.entries[address] = &steps[index];
  for (const auto& [index, address] : links) steps[index].data = translation.entries.at(address);
}

}  // namespace wavecheck::wave
