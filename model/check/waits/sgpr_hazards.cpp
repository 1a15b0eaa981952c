#include "model/check/waits/sgpr_hazards.hpp"

#include <algorithm>

#include "model/check/waits/wave_context.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;
using wave::AluWait;
using wave::Operation;
using wave::RegisterRange;

// The words of the scratch base share their forwarding path with this SGPR and the next.
constexpr u16 kScratchBaseTwin = 102;

bool is_sgpr_or_vcc(RegisterRange range) {
  return is_scalar(range) && range.first < isa::scalar::kM0;
}

bool is_vcc(RegisterRange range) { return overlap(range, kVccRange); }

bool waits_for_all_writes(const Operation& operation) {
  const wave::MemoryEffect& memory = operation.effects.memory;
  return memory.addressing == wave::Addressing::buffer || memory.joins(wave::WaitQueue::scalar);
}

bool is_scalar_read_of_vcc(const Operation& operation) {
  return is_scalar_arithmetic(operation) && overlap(operation.reads, kVccRange);
}

Remedy wait_for_write(const Encounter& at) {
  return {Remedy::Kind::alu_wait, 0,
          !is_vector(at.first)          ? &AluWait::scalar_sgprs
          : is_vcc(at.threat.registers) ? &AluWait::vector_vcc
                                        : &AluWait::vector_sgprs};
}

// The age counts later writes of scalar registers, which push this one out of the pipeline. Its
// second byte counts those on the same counter, which a wait may leave unfinished.
std::optional<u32> until_written_back(const Encounter& at, u32 age) {
  constexpr u32 kOnSameCounter = 1U << 8;
  const Operation& second = at.second;
  const auto counter = wait_for_write(at).counter;
  if (second.effects.alu_wait.*counter <= age / kOnSameCounter || at.written()) return std::nullopt;
  if (!is_vector(second) && !is_scalar_arithmetic(second)) return age;
  if (std::ranges::any_of(second.writes, is_scalar)) ++age;
  const auto is_sgpr = [](RegisterRange range) { return is_sgpr_or_vcc(range) && !is_vcc(range); };
  if (counter == &AluWait::vector_sgprs && is_vector(second) &&
      std::ranges::any_of(second.writes, is_sgpr))
    age += kOnSameCounter;
  return age % kOnSameCounter < (is_vector(at.first) ? 8U : 10U) ? std::optional(age)
                                                                 : std::nullopt;
}

// A scalar instruction waits by itself for the vector unit's writes of what it reads: for those of
// VCC, or for those of all other SGPRs. A scalar or buffer access waits for all writes.
std::optional<u32> until_any_wait(const Encounter& at, u32 age) {
  const Operation& second = at.second;
  if (waits_for_all_writes(second)) return std::nullopt;
  if (is_vector(at.first) && is_scalar_arithmetic(second))
    for (const RegisterRange range : second.reads)
      if (is_sgpr_or_vcc(range) && is_vcc(range) == is_vcc(at.threat.registers))
        return std::nullopt;
  return until_written_back(at, age);
}

std::optional<Fault> after_rewrite(const Encounter& at, u32) {
  const bool is_exposed =
      is_vector(at.second) || (is_scalar_arithmetic(at.second) && !is_vector(at.first));
  const auto read = is_exposed ? at.read() : std::nullopt;
  if (!read) return std::nullopt;
  const bool is_mask = !at.target.hazards.rewritten_sgprs;
  const u8 guarded_since = is_mask ? 22 : 21;
  return Fault{.registers = *read,
               .use = "read",
               .cause = is_mask ? "a new value replaced a lane mask in it"
                                : "a new value replaced one that a vector instruction had read",
               .remedy = wait_for_write(at),
               .guarded_since = at.threat.escapes_llvm ? kInNoLlvm : guarded_since};
}

std::optional<Fault> before_scratch_base(const Encounter& at, u32) {
  const int word = at.threat.registers.first - kScratchBaseTwin;
  if ((at.second.effects.reads_scratch_base >> word & 1) == 0) return std::nullopt;
  return Fault{{},
               "the scratch base is read",
               word == 0 ? "a write to s102" : "a write to s103",
               wait_for_write(at)};
}

constexpr Rule kRewritten{Kind::hazard, after_rewrite, until_any_wait};
constexpr Rule kScratchBase{Kind::hazard, before_scratch_base, until_written_back};

// One vector instruction can both read an SGPR and rewrite it, as a carry is.
bool primes_itself(const Operation& first, RegisterRange result) {
  return is_vector(first) && overlap(first.reads, pairs_of(result));
}

}  // namespace

void add_sgpr_threats(const Target& target, const Operation& first, std::vector<Threat>& threats) {
  if (!is_vector(first) && !is_scalar_arithmetic(first)) return;
  const Hazards& hazards = target.hazards;
  for (const RegisterRange result : first.writes) {
    if (!is_sgpr_or_vcc(result)) continue;
    if (hazards.rewritten_sgprs || (hazards.in_wave64 && first.wave_size == 64))
      threats.push_back(
          {.rule = &kRewritten,
           .registers = result,
           .needs_primed_sgpr = !hazards.rewritten_sgprs || !primes_itself(first, result)});
    if (!hazards.in_wave_state) continue;
    for (const u16 twin : {kScratchBaseTwin, u16{kScratchBaseTwin + 1}})
      if (const RegisterRange word{result.file, twin, 1}; overlap(result, word))
        threats.push_back({&kScratchBase, word});
  }
}

bool leaves_vector_write_of_vcc(const Operation& operation, bool before) {
  if (overlap(operation.writes, kVccRange)) return is_vector(operation);
  return before && operation.effects.alu_wait.vector_vcc != 0 && !waits_for_all_writes(operation) &&
         !is_scalar_read_of_vcc(operation);
}

bool concerns_vcc(const Threat& threat) {
  return threat.rule == &kRewritten && is_vcc(threat.registers);
}

bool makes_llvm_forget(const Encounter& at, bool after_vector_write) {
  // A scalar read waits for the vector write by itself, and LLVM then clears the whole record.
  if (after_vector_write && !is_vector(at.first) && is_scalar_read_of_vcc(at.second)) return true;
  // The other unit writes the other half, which is a plain SGPR in a wave of 32 lanes.
  return is_vector(at.first) != is_vector(at.second) && overlap(at.second.writes, kVccRange) &&
         !at.written() && !at.read();
}

}  // namespace wavecheck::check
