#include "model/check/waits/alu_hazards.hpp"

#include <algorithm>

#include "model/check/common/code_graph.hpp"
#include "model/check/waits/sgpr_hazards.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;
using wave::AluWait;
using wave::Operation;
using wave::RegisterRange;
using wave::Unit;
using wave::VectorKind;
using RegisterUse = wave::Effects::HardwareRegisterUse::Kind;

constexpr Remedy kWaitForResults{Remedy::Kind::alu_wait, 0, &AluWait::vector_results};

bool is_transcendental(const Operation& operation) {
  return operation.effects.vector_kind == VectorKind::transcendental;
}

bool is_real_vector(const Operation& operation) {
  return is_vector(operation) && operation.effects.vector_kind != VectorKind::nop;
}

bool awaits_all_results(const Operation& operation) {
  return operation.effects.alu_wait.vector_results == 0;
}

// On gfx11 every memory instruction does that too.
bool drains_vector_unit(const Operation& operation) {
  return awaits_all_results(operation) || is_memory(operation);
}

// The fault, if the code has fewer than `needed` vector instructions between the two.
std::optional<Fault> unless_spaced(u32 needed, u32 age, Fault fault) {
  if (age >= needed) return std::nullopt;
  fault.remedy = {Remedy::Kind::vector_nops, needed - age};
  fault.distance = age;
  return fault;
}

std::optional<u32> count_vector_instructions(const Encounter& at, u32 age) {
  if (is_vector(at.second)) ++age;
  if (age >= at.threat.window || awaits_all_results(at.second)) return std::nullopt;
  return age;
}

// v_cmpx, and then v_permlane. AMD's manuals let a v_nop separate them, but LLVM says that the
// sequencer drops it. The age is 1 after one.
constexpr Rule kExecBeforePermlane{
    Kind::hazard,
    [](const Encounter& at, u32 age) -> std::optional<Fault> {
      if (at.second.effects.vector_kind != VectorKind::permlane) return std::nullopt;
      return Fault{.registers = kExecRange,
                   .use = "used by v_permlane",
                   .cause = "a vector instruction wrote it",
                   .remedy = {Remedy::Kind::vector_move, 1},
                   .symptom = age == 0 ? finding::Symptom::none : finding::Symptom::precaution};
    },
    [](const Encounter& at, u32 age) -> std::optional<u32> {
      if (is_real_vector(at.second)) return std::nullopt;
      return is_vector(at.second) ? 1 : age;
    }};

// For a threat that concerns only the next instruction.
std::optional<u32> is_over(const Encounter&, u32) { return std::nullopt; }

// LLVM has a vector instruction of one cycle follow v_perm_pk16. Only some of the slower ones are
// known here.
constexpr Rule kAfterLookup{
    Kind::hazard,
    [](const Encounter& at, u32) -> std::optional<Fault> {
      const wave::Effects& second = at.second.effects;
      if (is_vector(at.second) && second.vector_kind != VectorKind::lookup &&
          second.vector_kind != VectorKind::double_fma &&
          second.crossing != wave::LaneCrossing::dpp)
        return std::nullopt;
      return Fault{.use = "an instruction that may not follow v_perm_pk16 is issued",
                   .cause = "it",
                   .remedy = {Remedy::Kind::vector_nops, 1},
                   .guarded_since = kAfterLlvm22,
                   .symptom = finding::Symptom::precaution};
    },
    is_over};

// The write of MODE may undo the choice of banks.
constexpr Rule kModeBeforeBanks{
    Kind::hazard,
    [](const Encounter& at, u32) -> std::optional<Fault> {
      if (at.second.effects.hardware_register.kind != RegisterUse::sets_banks) return std::nullopt;
      return Fault{.use = "the banks of VGPRs are chosen",
                   .cause = "s_setreg wrote MODE",
                   .remedy = {Remedy::Kind::wait_states, 1},
                   .guarded_since = kAfterLlvm22};
    },
    is_over};

// A, B and a sparse product's index. The hardware itself waits for an accumulator.
std::span<const RegisterRange> unchecked_factors(const Operation& product) {
  return std::span(product.effects.factors).first(product.effects.is_scaled ? 2 : 3);
}

// LLVM 22 overlooks the results of a dual issue, and all that a transcendental does after a WMMA.
u8 overwrite_guarded_since(const Operation& second) {
  return second.effects.is_dual || is_transcendental(second) ? kAfterLlvm22 : 0;
}

std::optional<Fault> after_wmma_result(const Encounter& at, u32 age) {
  constexpr const char* kCause = "a WMMA began to write it";
  const u32 overlap = at.first.effects.overlap;
  if (at.second.effects.unit == Unit::matrix) {
    const auto factor = shared(unchecked_factors(at.second), at.threat.registers);
    if (!factor) return std::nullopt;
    return unless_spaced(at.second.effects.overlap == 0 ? 1 : overlap + 1, age,
                         {*factor, "read as a factor", kCause});
  }
  if (at.second.effects.unit != Unit::vector) return std::nullopt;
  if (const auto read = at.read())
    return unless_spaced(overlap, age,
                         {.registers = *read,
                          .use = "read",
                          .cause = kCause,
                          .guarded_since = is_transcendental(at.second) ? kAfterLlvm22 : u8{0}});
  const auto written = at.written();
  if (!written) return std::nullopt;
  return unless_spaced(overlap, age,
                       {.registers = *written,
                        .use = "overwritten",
                        .cause = kCause,
                        .guarded_since = overwrite_guarded_since(at.second)});
}

std::optional<Fault> after_wmma_source(const Encounter& at, u32 age) {
  const auto written = at.second.effects.unit == Unit::vector ? at.written() : std::nullopt;
  if (!written) return std::nullopt;
  // AMD's manual names the factors, and later LLVM adds the accumulator.
  const bool is_factor = overlap(unchecked_factors(at.first), *written);
  return unless_spaced(
      at.first.effects.overlap, age,
      {.registers = *written,
       .use = "overwritten",
       .cause = "a WMMA began to read it",
       .guarded_since = is_factor ? overwrite_guarded_since(at.second) : kAfterLlvm22,
       .symptom = is_factor ? finding::Symptom::none : finding::Symptom::precaution});
}

constexpr Rule kWmmaResult{Kind::hazard, after_wmma_result, count_vector_instructions};
constexpr Rule kWmmaSource{Kind::hazard, after_wmma_source, count_vector_instructions};

void add_wmma_threats(const Operation& first, std::vector<Threat>& threats) {
  const u32 overlap = first.effects.overlap;
  for (const RegisterRange result : first.writes)
    threats.push_back({&kWmmaResult, result, {}, overlap + 1});
  if (overlap == 0) return;
  for (const RegisterRange factor : unchecked_factors(first))
    if (factor.count != 0) threats.push_back({&kWmmaSource, factor, {}, overlap});
  const RegisterRange accumulator = first.effects.accumulator;
  if (accumulator.count != 0 && !check::overlap(first.writes, accumulator))
    threats.push_back({&kWmmaSource, accumulator, {}, overlap});
}

// gfx1250 runs a transcendental beside the next vector instruction.
constexpr Rule kTranscendentalBeside{
    Kind::hazard,
    [](const Encounter& at, u32 age) -> std::optional<Fault> {
      if (!is_vector(at.second) || is_transcendental(at.second)) return std::nullopt;
      for (const RegisterRange result : at.first.writes)
        if (const auto read = shared_halves(at.second.reads, result); read && !is_scalar(*read))
          return unless_spaced(1, age, {*read, "read", "a transcendental began to write it"});
      for (const RegisterRange source : at.first.reads)
        if (const auto lost = shared_halves(at.second.writes, source); lost && !is_scalar(*lost))
          return unless_spaced(1, age,
                               {.registers = *lost,
                                .use = "overwritten",
                                .cause = "a transcendental began to read it",
                                .guarded_since = overwrite_guarded_since(at.second)});
      return std::nullopt;
    },
    count_vector_instructions};

// On RDNA 3 a transcendental's result is safe after six vector instructions, or after two other
// transcendentals. The phase counts those.
constexpr Rule kTranscendentalResult{
    Kind::hazard,
    [](const Encounter& at, u32) -> std::optional<Fault> {
      const auto read = is_vector(at.second) ? at.read() : std::nullopt;
      if (!read) return std::nullopt;
      return Fault{*read, "read", "a transcendental began to write it", kWaitForResults};
    },
    [](const Encounter& at, u32 age) -> std::optional<u32> {
      if (is_vector(at.second)) ++age;
      if (is_transcendental(at.second)) age += CodeGraph::kPhase;
      if (age % CodeGraph::kPhase >= 6 || age / CodeGraph::kPhase >= 2 ||
          drains_vector_unit(at.second))
        return std::nullopt;
      return age;
    }};

// A wave of 64 lanes on gfx11 forwards a wrong half to an instruction that reads two fresh results,
// if a scalar instruction changed EXEC between them:
//
//   v_mov_b32 v0, ...      the threat's registers; phase 0 follows
//   s_mov_b64 exec, ...    phase 1 follows. The two have two vector instructions at most
//   v_mov_b32 v1, ...      its partner; phase 2 follows, for four vector instructions at most
//   v_add_f32 v2, v0, v1
constexpr u32 kMostBeforePartner = 2;
constexpr u32 kMostAfterPartner = 4;
constexpr u32 kAfterPartner = 2 * CodeGraph::kPhase;

bool changes_exec(const Operation& operation) {
  return is_scalar_arithmetic(operation) && overlap(operation.writes, kExecRange);
}

// A source that comes from this result alone.
std::optional<RegisterRange> source_within(const Operation& operation, RegisterRange result) {
  for (const RegisterRange& source : operation.reads) {
    // A 16-bit result is among the reads, since it is merged into its register.
    if (source.halves != wave::Halves::both && std::ranges::count(operation.writes, source) != 0)
      continue;
    const auto both = shared_halves({&source, 1}, result);
    if (both && both->count == source.count &&
        (source.halves == result.halves || result.halves == wave::Halves::both))
      return both;
  }
  return std::nullopt;
}

std::optional<Fault> after_split_forwarding(const Encounter& at, u32 age) {
  if (age < kAfterPartner || !is_vector(at.second)) return std::nullopt;
  const auto read = source_within(at.second, at.threat.registers);
  if (!read || !source_within(at.second, at.threat.partner)) return std::nullopt;
  // A third source may be fresher than the partner, and then be the one that is forwarded.
  if (age > kAfterPartner && std::ranges::count(at.second.reads, false, is_scalar) > 2)
    return std::nullopt;
  return Fault{*read, "read together with a newer result",
               "a vector instruction wrote it and EXEC changed", kWaitForResults};
}

std::optional<u32> split_forwarding_after(const Encounter& at, u32 age) {
  if (drains_vector_unit(at.second) || at.written()) return std::nullopt;
  const u32 phase = age / CodeGraph::kPhase;
  if (!is_vector(at.second))
    return phase == 0 && changes_exec(at.second) ? age + CodeGraph::kPhase : age;
  if (phase > 0 && overlap(at.second.writes, at.threat.partner))
    return phase == 1 ? std::optional(kAfterPartner) : std::nullopt;
  const u32 most = phase == 2 ? kMostAfterPartner : kMostBeforePartner;
  return age % CodeGraph::kPhase < most ? std::optional(age + 1) : std::nullopt;
}

constexpr Rule kSplitForwarding{Kind::hazard, after_split_forwarding, split_forwarding_after};

// Adds a threat for each result that may become the partner of `result`.
void add_partners(const Operation& first, RegisterRange result, std::vector<Threat>& threats) {
  struct Place {
    const Operation* operation;
    u32 vector_instructions;
    bool exec_changed;

    bool operator==(const Place&) const = default;
  };
  std::vector<Place> places;
  const auto follow = [&](Place from) {
    for (const Operation* next : {from.operation->next, from.operation->target})
      if (from.operation = next; next != nullptr && std::ranges::count(places, from) == 0)
        places.push_back(from);
  };
  follow({&first, 0, false});
  for (std::size_t done = 0; done < places.size();) {
    Place place = places[done++];
    const Operation& operation = *place.operation;
    if (drains_vector_unit(operation)) continue;
    place.exec_changed = place.exec_changed || changes_exec(operation);
    if (is_vector(operation)) {
      for (const RegisterRange partner : operation.writes)
        if (place.exec_changed && !is_scalar(partner) && !overlap(partner, result))
          threats.push_back({&kSplitForwarding, result, partner});
      if (++place.vector_instructions > kMostBeforePartner) continue;
    }
    follow(place);
  }
}

// On gfx1250, the last vector instruction may still use MODE, or have yet to change STATUS. The age
// counts the v_nop since.
std::optional<Fault> before_wave_state(const Encounter& at, u32 age) {
  constexpr u32 kFloatModeBits = 0xff;
  const auto& use = at.second.effects.hardware_register;
  const HardwareRegisters& ids = at.target.hardware_registers;
  if (use.kind == RegisterUse::reads && use.id == ids.status)
    return Fault{{}, "STATUS is read", "a vector instruction", {Remedy::Kind::alu_wait}};
  if (use.kind != RegisterUse::writes || use.id != ids.mode || (use.mask & kFloatModeBits) == 0)
    return std::nullopt;
  // LLVM pads only a write of the lowest bit alone.
  return unless_spaced(
      2, age,
      {.use = "MODE is written",
       .cause = "one that uses it",
       .symptom = use.mask == 1 ? finding::Symptom::none : finding::Symptom::disputed});
}

constexpr Rule kBeforeWaveState{Kind::hazard, before_wave_state,
                                [](const Encounter& at, u32 age) -> std::optional<u32> {
                                  if (is_real_vector(at.second) || awaits_all_results(at.second))
                                    return std::nullopt;
                                  return is_vector(at.second) ? std::min(age + 1, 2U) : age;
                                }};

}  // namespace

void add_alu_threats(const Target& target, const Operation& first, std::vector<Threat>& threats) {
  add_sgpr_threats(target, first, threats);
  const Hazards& hazards = target.hazards;
  const auto& use = first.effects.hardware_register;
  if (hazards.in_wave_state && use.kind == RegisterUse::writes &&
      use.id == target.hardware_registers.mode)
    threats.push_back({&kModeBeforeBanks});
  if (!is_real_vector(first)) return;
  if (first.effects.vector_kind == VectorKind::lookup) threats.push_back({&kAfterLookup});
  if (first.effects.unit == Unit::matrix) add_wmma_threats(first, threats);
  if (hazards.exec_before_permlane && overlap(first.writes, kExecRange))
    threats.push_back({&kExecBeforePermlane});
  if (hazards.in_coexecution && is_transcendental(first))
    threats.push_back({.rule = &kTranscendentalBeside, .window = 1});
  if (hazards.in_wave_state) threats.push_back({&kBeforeWaveState});
  for (const RegisterRange result : first.writes) {
    if (is_scalar(result)) continue;
    if (hazards.transcendental_use && is_transcendental(first))
      threats.push_back({&kTranscendentalResult, result});
    if (hazards.in_wave64 && first.wave_size == 64) add_partners(first, result, threats);
  }
}

}  // namespace wavecheck::check
