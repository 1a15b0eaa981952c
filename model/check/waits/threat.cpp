#include "model/check/waits/threat.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "model/finding/text.hpp"
#include "model/wave/interface/wait_counters.hpp"

namespace wavecheck::check {
namespace {

using finding::Symptom;
using wave::AluWait;
using wave::MemoryEffect;
using wave::Operation;
using wave::RegisterRange;

constexpr std::array<std::pair<u8 AluWait::*, const char*>, 5> kAluCounters{
    {{&AluWait::vector_results, "va_vdst"},
     {&AluWait::vector_sgprs, "va_sdst"},
     {&AluWait::vector_vcc, "va_vcc"},
     {&AluWait::scalar_sgprs, "sa_sdst"},
     {&AluWait::memory_sources, "vm_vsrc"}}};

std::string nops_text(u32 wait_states) {
  constexpr u32 kMost = 16;
  if (wait_states <= kMost) return fmt::format("`s_nop {}`", wait_states - 1);
  return nops_text(kMost) + " and " + nops_text(wait_states - kMost);
}

std::string alu_wait_text(const Target& target, const Remedy& remedy) {
  if (remedy.counter == &AluWait::translations) return fmt::format("s_wait_xcnt {}", remedy.count);
  const char* wait =
      target.wait_counters == WaitCounters::split ? "s_wait_alu" : "s_waitcnt_depctr";
  for (const auto& [counter, name] : kAluCounters)
    if (counter == remedy.counter) return fmt::format("{} depctr_{}({})", wait, name, remedy.count);
  return fmt::format("{} 0", wait);
}

std::string text_of(const Target& target, const Remedy& remedy) {
  switch (remedy.kind) {
    case Remedy::Kind::wait_states: return nops_text(remedy.count);
    case Remedy::Kind::vector_nops:
      return remedy.count == 1 ? "`v_nop`" : fmt::format("{} times `v_nop`", remedy.count);
    case Remedy::Kind::vector_move: return "`v_mov_b32 v0, v0`, but no `v_nop`,";
    case Remedy::Kind::alu_wait: return fmt::format("`{}`", alu_wait_text(target, remedy));
    case Remedy::Kind::tensor_wait: break;
  }
  return fmt::format("`{}`", wait_text(target, wave::WaitQueue::tensor, remedy.count));
}

// Those of the one instruction that the remedy is, or repeats.
wave::Effects effects_of(const Remedy& remedy) {
  wave::Effects effects;
  const auto count = static_cast<u8>(remedy.count);
  switch (remedy.kind) {
    case Remedy::Kind::wait_states: break;
    case Remedy::Kind::vector_nops: effects.vector_kind = wave::VectorKind::nop; [[fallthrough]];
    case Remedy::Kind::vector_move: effects.unit = wave::Unit::vector; break;
    case Remedy::Kind::alu_wait:
      if (remedy.counter != nullptr)
        effects.alu_wait.*remedy.counter = count;
      else
        for (const auto& [counter, name] : kAluCounters) effects.alu_wait.*counter = 0;
      break;
    case Remedy::Kind::tensor_wait:
      effects.memory.role = MemoryEffect::Role::wait;
      effects.memory.leaves.fill(MemoryEffect::kAnyNumber);
      effects.memory.leaves[index_of(wave::WaitQueue::tensor)] = count;
  }
  return effects;
}

}  // namespace

std::optional<RegisterRange> shared_halves(std::span<const RegisterRange> ranges,
                                           RegisterRange other) {
  for (const RegisterRange& one : ranges)
    if (overlap(one, other) && (static_cast<u8>(one.halves) & static_cast<u8>(other.halves)) != 0)
      return shared({&one, 1}, other);
  return std::nullopt;
}

std::optional<RegisterRange> Encounter::read() const {
  return shared_halves(second.reads, threat.registers);
}

std::optional<RegisterRange> Encounter::written() const {
  return shared_halves(second.writes, threat.registers);
}

std::optional<Fault> fault_in(const Encounter& encounter, u32 age,
                              const IsInlineAssembly& is_inline_assembly) {
  std::optional<Fault> fault = encounter.threat.rule->fault(encounter, age);
  const u8 release = encounter.second.llvm_release;
  if (!fault || release == 0 || release >= fault->guarded_since) return fault;
  if (!is_inline_assembly ||
      (!is_inline_assembly(encounter.first) && !is_inline_assembly(encounter.second)))
    fault->symptom = Symptom::disputed;
  return fault;
}

std::optional<u32> age_after_remedy(const Encounter& encounter, const Remedy& remedy, u32 age) {
  const Operation padding{.effects = effects_of(remedy)};
  const Encounter earlier{encounter.target, encounter.first, encounter.threat, padding,
                          encounter.modes};
  std::optional<u32> after = age;
  for (u32 left = remedy.is_wait() ? 1 : remedy.count; left > 0 && after; --left)
    after = encounter.threat.rule->age_after(earlier, *after);
  return after;
}

bool is_worse(const Fault& one, const Fault& other) {
  const auto rank = [](const Fault& fault) {
    return std::pair(fault.is_error(),
                     fault.remedy.is_wait() ? ~fault.remedy.count : fault.remedy.count);
  };
  return rank(one) > rank(other);
}

std::string message_of(const Target& target, const Fault& fault) {
  const Remedy& remedy = fault.remedy;
  std::string text = fault.registers.count == 0 ? "" : registers_text(fault.registers) + " is ";
  text += fault.use;
  if (remedy.is_wait()) {
    text += fmt::format(" after {}, with no wait for that", fault.cause);
  } else {
    const char* unit =
        remedy.kind == Remedy::Kind::wait_states ? "wait state" : "vector instruction";
    text += fmt::format(" {} after {}, but needs {}", finding::counted(fault.distance, unit),
                        fault.cause, fault.distance + remedy.count);
  }
  text += fmt::format("; {} before it would do", text_of(target, remedy));
  if (fault.symptom == Symptom::precaution)
    text += ". Recent LLVM guards against this, but AMD's manual does not ask for it";
  if (fault.symptom == Symptom::disputed)
    text += ". Not all of AMD's compilers and libraries guard against this";
  return text;
}

std::string threat_note(const Operation& first) {
  return fmt::format("it follows `{}`", first.instruction.text);
}

}  // namespace wavecheck::check
