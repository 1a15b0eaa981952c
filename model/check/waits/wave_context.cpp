#include "model/check/waits/wave_context.hpp"

namespace wavecheck::check {
namespace {

using wave::Operation;
using wave::RegisterRange;
using Sgprs = decltype(WaveContext::primed);

constexpr u32 kDependencyModeBits = 3;    // of SCHED_MODE
constexpr u32 kReplayModeBit = 1U << 25;  // of MODE

// M0, EXEC and SCC lie beyond the set.
Sgprs set_of(RegisterRange range) {
  return is_scalar(range) ? Sgprs((u64{1} << range.count) - 1) << range.first : Sgprs();
}

// A value from an SGPR counts as 0, which leaves the interlocks on.
void set_modes(const Target& target, const wave::Effects::HardwareRegisterUse& use, Modes& modes) {
  if (use.kind != wave::Effects::HardwareRegisterUse::Kind::writes) return;
  const HardwareRegisters& ids = target.hardware_registers;
  if (use.id == ids.scheduling && (use.mask & kDependencyModeBits) != 0)
    modes.expert = (use.constant & kDependencyModeBits) != 0;
  if (use.id == ids.mode && target.hazards.in_replay && (use.mask & kReplayModeBit) != 0)
    modes.late_replay = (use.constant & kReplayModeBit) != 0;
}

// One ds_nop for each eight lanes makes the vector unit forget the SGPRs that it has read.
bool begins_flush(const Operation& first) {
  const Operation* operation = &first;
  for (u32 lanes = 0; lanes < first.wave_size; lanes += 8, operation = operation->next)
    if (operation == nullptr || operation->effects.unit != wave::Unit::lds ||
        !operation->reads.empty() || !operation->writes.empty())
      return false;
  return true;
}

}  // namespace

RegisterRange pairs_of(RegisterRange sgprs) {
  const int first = sgprs.first & ~1;
  const int end = (sgprs.first + sgprs.count + 1) & ~1;
  return {sgprs.file, static_cast<u16>(first), static_cast<u16>(end - first)};
}

bool WaveContext::matters_on(const Target& target) {
  return target.hardware_registers.scheduling != 0 || target.hazards.in_replay ||
         target.hazards.in_wave64 || target.hazards.rewritten_sgprs;
}

void WaveContext::execute(const Target& target, const Operation& operation) {
  const wave::Effects& effects = operation.effects;
  set_modes(target, effects.hardware_register, modes);
  if (target.hazards.rewritten_sgprs) {
    if (begins_flush(operation)) primed.reset();
    if (is_vector(operation))
      for (const RegisterRange range : operation.reads) primed |= set_of(pairs_of(range));
  }
  if (target.hazards.in_wave64 && operation.wave_size == 64) {
    for (const RegisterRange range : operation.writes) primed &= ~set_of(range);
    primed |= set_of(effects.vector_kind == wave::VectorKind::division_fma ? kVccRange
                                                                           : effects.lane_mask);
  }
}

bool WaveContext::allows(const Threat& threat) const {
  return !threat.needs_primed_sgpr || (primed & set_of(threat.registers)).any();
}

WaveContext& WaveContext::operator|=(const WaveContext& other) {
  modes = {modes.expert || other.modes.expert, modes.late_replay || other.modes.late_replay};
  primed |= other.primed;
  return *this;
}

WaveContext& WaveContext::operator&=(const WaveContext& other) {
  modes = {modes.expert && other.modes.expert, modes.late_replay && other.modes.late_replay};
  primed &= other.primed;
  return *this;
}

}  // namespace wavecheck::check
