#include "model/check/waits/dependency_counters.hpp"

#include <algorithm>

#include "model/check/common/code_graph.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;
using finding::Symptom;
using wave::AluWait;
using wave::MemoryEffect;
using wave::Operation;
using wave::RegisterRange;
using wave::Unit;
using wave::WaitQueue;
using RegisterUse = wave::Effects::HardwareRegisterUse::Kind;
using Role = MemoryEffect::Role;

bool is_vector_access(const Operation& operation) {
  return operation.effects.unit == Unit::memory && operation.effects.memory.is_access();
}

bool is_scalar_access(const Operation& operation) {
  return operation.effects.memory.addressing == wave::Addressing::scalar;
}

bool reads_vgprs(const Operation& operation) {
  return !std::ranges::all_of(operation.reads, is_scalar);
}

// How many operations of the queue the instruction leaves outstanding.
u32 left_by(const Operation& operation, WaitQueue queue) {
  const MemoryEffect& memory = operation.effects.memory;
  return memory.role == Role::wait ? memory.leaves[index_of(queue)] : MemoryEffect::kAnyNumber;
}

// The first of `ranges` that is also in `others`, of VGPRs alone.
std::optional<RegisterRange> shared_vgprs(std::span<const RegisterRange> ranges,
                                          std::span<const RegisterRange> others) {
  for (const RegisterRange other : others)
    if (!is_scalar(other))
      if (const auto both = shared_halves(ranges, other)) return both;
  return std::nullopt;
}

// The age of a memory instruction: the later ones of its unit. A unit reads sources and translates
// addresses in order, and whatever has completed is past both.
struct Followers {
  u32 in_own_queue, in_other_queues;

  explicit Followers(u32 age) : in_own_queue(age & 0xff), in_other_queues(age >> 8 & 0xff) {}
  [[nodiscard]] u32 age() const { return in_own_queue | in_other_queues << 8; }
  [[nodiscard]] u32 all() const { return in_own_queue + in_other_queues; }
};

// Nothing if a wait shows that the first instruction's address is translated or that it is
// complete, or if `capacity` others follow it.
std::optional<u32> count_followers(const Encounter& at, u32 age, u32 capacity) {
  Followers followers(age);
  const MemoryEffect& first = at.first.effects.memory;
  const wave::Effects& second = at.second.effects;
  if (std::min(left_by(at.second, first.queue), left_by(at.second, first.lds_queue)) <=
      followers.in_own_queue)
    return std::nullopt;
  if (at.first.effects.unit == Unit::memory) {
    const WaitQueue other = first.queue == WaitQueue::load ? WaitQueue::store : WaitQueue::load;
    if (second.alu_wait.translations <= followers.all() ||
        left_by(at.second, other) < followers.in_other_queues)
      return std::nullopt;
  }
  if (second.unit == at.first.effects.unit)
    ++(second.memory.joins(first.queue) ? followers.in_own_queue : followers.in_other_queues);
  return followers.all() < capacity ? std::optional(followers.age()) : std::nullopt;
}

// Expert scheduling mode.

// s_wait_alu cannot name more, so no larger counts matter.
constexpr u32 kMostResultsLeft = 14;
constexpr u32 kMostSourcesLeft = 6;

Remedy wait_for_sources(u32 age) {
  return {Remedy::Kind::alu_wait, std::min(Followers(age).all(), kMostSourcesLeft),
          &AluWait::memory_sources};
}

std::optional<u32> until_sources_are_read(const Encounter& at, u32 age) {
  constexpr u32 kQueueDepth = 16;  // assumed; more than any wait can name
  if (at.second.effects.alu_wait.memory_sources <= Followers(age).all()) return std::nullopt;
  return count_followers(at, age, kQueueDepth);
}

// LLVM 22 leaves out its wait for the sources if the same instruction needs a wait on any counter
// of memory, even on that of another unit. Phase 1 lasts from such a wait to that instruction.
std::optional<u32> sources_after(const Encounter& at, u32 age) {
  if (!at.modes.expert) return std::nullopt;
  const std::optional<u32> after = until_sources_are_read(at, age);
  if (!after) return after;
  const u32 left =
      std::min({left_by(at.second, WaitQueue::load), left_by(at.second, WaitQueue::store),
                left_by(at.second, WaitQueue::lds)});
  const bool is_excused = left <= Followers(age).all() ||
                          (age >= CodeGraph::kPhase && at.second.effects.unit == Unit::scalar);
  return *after + (is_excused ? CodeGraph::kPhase : 0);
}

constexpr Rule kUnreadSources{
    Kind::missing_wait,
    [](const Encounter& at, u32 age) -> std::optional<Fault> {
      if (!at.modes.expert || at.second.effects.unit == at.first.effects.unit) return std::nullopt;
      const auto lost = shared_vgprs(at.second.writes, at.first.reads);
      if (!lost) return std::nullopt;
      return Fault{.registers = *lost,
                   .use = "overwritten in expert scheduling mode",
                   .cause = "a memory instruction began to read it",
                   .remedy = wait_for_sources(age),
                   .guarded_since = age >= CodeGraph::kPhase ? kAfterLlvm22 : u8{0}};
    },
    sources_after};

// Vector instructions complete in order only within their pipeline.
enum class Pipeline { plain, transcendental, matrix };

Pipeline pipeline_of(const wave::Effects& effects) {
  if (effects.vector_kind == wave::VectorKind::transcendental) return Pipeline::transcendental;
  return effects.unit == Unit::matrix ? Pipeline::matrix : Pipeline::plain;
}

// Whether the second is sure to complete after the first. A matrix product waits for all before it.
// LLVM's sources leave open where dot products and WMMA on 32-bit floats run, so those count twice.
bool completes_later(const wave::Effects& first, const wave::Effects& second) {
  const bool may_be_plain = first.unit == Unit::matrix && first.overlap == 0;
  return second.unit == Unit::matrix || pipeline_of(second) == pipeline_of(first) ||
         (first.unit == Unit::matrix && second.vector_kind == wave::VectorKind::dot) ||
         (may_be_plain && pipeline_of(second) == Pipeline::plain);
}

std::optional<Fault> before_result(const Encounter& at, u32 age) {
  if (!at.modes.expert || !is_memory(at.second)) return std::nullopt;
  Fault fault{.cause = "a vector instruction began to write it",
              .remedy = {Remedy::Kind::alu_wait, age, &AluWait::vector_results}};
  std::optional<RegisterRange> registers = shared_vgprs(at.second.reads, at.first.writes);
  fault.use = registers ? "read by a memory instruction in expert scheduling mode"
                        : "the destination of a load in expert scheduling mode";
  if (!registers) registers = shared_vgprs(at.second.writes, at.first.writes);
  if (!registers) {
    registers = shared_vgprs(at.second.writes, at.first.reads);
    fault.cause = "a vector instruction began to read it";
    fault.guarded_since = kAfterLlvm22;
  }
  if (!registers) return std::nullopt;
  fault.registers = *registers;
  return fault;
}

// Outside expert mode, the hardware waits for all results before a memory instruction.
std::optional<u32> result_after(const Encounter& at, u32 age) {
  const wave::Effects& second = at.second.effects;
  if (second.alu_wait.vector_results <= age || (is_memory(at.second) && !at.modes.expert))
    return std::nullopt;
  if (is_vector(at.second) && completes_later(at.first.effects, second))
    age += second.is_scaled ? 2 : 1;
  return age <= kMostResultsLeft ? std::optional(age) : std::nullopt;
}

constexpr Rule kUnfinishedVectorInstruction{Kind::missing_wait, before_result, result_after};

// The asynchronous arrival at a barrier in LDS must have the path for sources to itself.
constexpr Rule kAroundArrival{Kind::hazard,
                              [](const Encounter& at, u32) -> std::optional<Fault> {
                                if (is_asynchronous_arrival(at.second))
                                  return Fault{{},
                                               "an asynchronous arrival is issued",
                                               "a memory instruction began to read its VGPRs",
                                               wait_for_sources(0)};
                                if (!is_asynchronous_arrival(at.first) || !is_memory(at.second))
                                  return std::nullopt;
                                return Fault{{},
                                             "a memory instruction is issued",
                                             "an asynchronous arrival began to read its address",
                                             wait_for_sources(0)};
                              },
                              [](const Encounter& at, u32 age) {
                                // The next one of its unit takes over the threat.
                                const bool is_replaced =
                                    at.second.effects.unit == at.first.effects.unit &&
                                    reads_vgprs(at.second);
                                return is_replaced ? std::nullopt : until_sources_are_read(at, age);
                              }};

// The replay of page faults.

// The hardware waits for all translations between scalar and vector accesses, and before control
// instructions. Without Modes::late_replay, it does so before all but another access.
bool awaits_translations(const Encounter& at) {
  const wave::Effects& second = at.second.effects;
  const bool is_access = is_vector_access(at.second) || is_scalar_access(at.second);
  if (is_access) return second.unit != at.first.effects.unit;
  return !at.modes.late_replay || second.control != wave::Control::none ||
         second.hardware_register.kind == RegisterUse::reads ||
         second.hardware_register.kind == RegisterUse::writes ||
         (second.barrier != wave::BarrierUse::none && second.unit == Unit::scalar) ||
         second.memory.joins(WaitQueue::message);
}

// Translations keep their order, so a load that overwrites a source of an earlier access waits for
// that one. No branch lies between them, as that would have ended the threat.
bool replaces_a_source(const Encounter& at) {
  if (!is_vector_access(at.second)) return false;
  for (const Operation* between = &at.first; between != nullptr && between != &at.second;
       between = between->next)
    if (is_vector_access(*between) && shared_vgprs(at.second.writes, between->reads)) return true;
  return false;
}

std::optional<u32> until_translated(const Encounter& at, u32 age) {
  constexpr u32 kCapacity = 63;
  if (awaits_translations(at) || replaces_a_source(at)) return std::nullopt;
  if (is_scalar_access(at.first)) {  // these are translated in any order
    const bool is_done =
        at.second.effects.alu_wait.translations == 0 || left_by(at.second, WaitQueue::scalar) == 0;
    return is_done ? std::nullopt : std::optional(age);
  }
  return count_followers(at, age, kCapacity);
}

Remedy wait_for_translation(u32 age) {
  return {Remedy::Kind::alu_wait, Followers(age).all(), &AluWait::translations};
}

bool is_vector_atomic(const Operation& operation) {
  return is_vector_access(operation) && operation.effects.memory.role == Role::atomic;
}

// Only an atomic or a volatile store has such a scope in compiled code. A buffer's store may have
// it as a mere policy for the caches.
bool may_be_atomic_store(const Operation& operation) {
  const MemoryEffect& memory = operation.effects.memory;
  return memory.role == Role::store && memory.scope >= wave::Scope::device &&
         (memory.addressing == wave::Addressing::global ||
          memory.addressing == wave::Addressing::flat);
}

// A replay repeats all that followed the access too. Only a run of atomics is protected from that.
constexpr Rule kReplayedAtomic{
    Kind::missing_wait,
    [](const Encounter& at, u32) -> std::optional<Fault> {
      const bool is_atomic = is_vector_atomic(at.second);
      if ((!is_atomic && !may_be_atomic_store(at.second)) || replaces_a_source(at))
        return std::nullopt;
      return Fault{.use = is_atomic ? "an atomic may run twice on a page fault: it is issued"
                                    : "a store that may be atomic or volatile may run twice on a "
                                      "page fault: it is issued",
                   .cause = "an access began to translate its address",
                   .remedy = wait_for_translation(0),
                   .guarded_since = at.first.effects.memory.is_transfer() ? kAfterLlvm22 : u8{0},
                   .symptom = is_atomic ? Symptom::none : Symptom::precaution};
    },
    [](const Encounter& at, u32 age) {
      return is_vector_access(at.second) ? std::nullopt : until_translated(at, age);
    }};

// clang keeps the sources of an access until it is translated. AMD's assembly does not always.
constexpr Rule kReplayedSources{
    Kind::missing_wait,
    [](const Encounter& at, u32 age) -> std::optional<Fault> {
      if (is_vector_access(at.second) || awaits_translations(at)) return std::nullopt;
      std::optional<RegisterRange> lost;
      if (is_vector_access(at.first)) lost = shared(at.second.writes, kExecRange);
      for (const RegisterRange source : at.first.reads)
        if (!lost) lost = shared_halves(at.second.writes, source);
      if (!lost) return std::nullopt;
      return Fault{.registers = *lost,
                   .use = "overwritten",
                   .cause = "an access that a page fault would replay began to use it",
                   .remedy = wait_for_translation(age),
                   .symptom = Symptom::disputed};
    },
    until_translated};

// LLVM lets a wave issue a tensor transfer only while at most ten are in flight. Barriers in LDS
// can keep to that without a wait, so any use of LDS ends the count. A long run is the dangerous
// one, so phase 1 counts down the transfers that may still be issued.
constexpr u32 kMostTransfersLeft = 10;

u32 transfers_allowed(u32 age) { return age == 0 ? kMostTransfersLeft : age - CodeGraph::kPhase; }

constexpr Rule kTransfersInFlight{
    Kind::hazard,
    [](const Encounter& at, u32 age) -> std::optional<Fault> {
      if (!at.second.effects.memory.joins(WaitQueue::tensor) || transfers_allowed(age) != 0)
        return std::nullopt;
      return Fault{.use = "a twelfth tensor transfer is issued",
                   .cause = "the first began",
                   .remedy = {Remedy::Kind::tensor_wait, kMostTransfersLeft},
                   .symptom = Symptom::precaution};
    },
    [](const Encounter& at, u32 age) -> std::optional<u32> {
      const wave::Effects& second = at.second.effects;
      if (left_by(at.second, WaitQueue::tensor) <= kMostTransfersLeft - transfers_allowed(age) ||
          second.unit == Unit::lds || second.barrier != wave::BarrierUse::none)
        return std::nullopt;
      if (!second.memory.joins(WaitQueue::tensor)) return age;
      if (transfers_allowed(age) == 0) return std::nullopt;
      return CodeGraph::kPhase + transfers_allowed(age) - 1;
    }};

// gfx10 lets a float atomic see the denormal mode of up to three wait states later.
constexpr u32 kAtomicReadsMode = 3;

constexpr Rule kAtomicBeforeDenormalMode{
    Kind::hazard,
    [](const Encounter& at, u32 age) -> std::optional<Fault> {
      if (at.second.effects.hardware_register.kind != RegisterUse::sets_denormals)
        return std::nullopt;
      return Fault{{},
                   "the denormal mode is set",
                   "a float atomic",
                   {Remedy::Kind::wait_states, kAtomicReadsMode - age},
                   age};
    },
    [](const Encounter& at, u32 age) -> std::optional<u32> {
      age += at.second.effects.wait_states;
      if (age >= kAtomicReadsMode || is_vector(at.second) ||
          at.second.effects.memory.role == Role::wait)
        return std::nullopt;
      return age;
    }};

}  // namespace

void add_memory_threats(const Target& target, const Operation& first,
                        std::vector<Threat>& threats) {
  const Hazards& hazards = target.hazards;
  const MemoryEffect& memory = first.effects.memory;
  if (hazards.atomic_before_denormal_mode && is_vector_atomic(first) && memory.on_floats)
    threats.push_back({&kAtomicBeforeDenormalMode});
  if (memory.joins(WaitQueue::tensor)) {
    if (hazards.in_wave_state) threats.push_back({&kTransfersInFlight});
    return;
  }
  if (!hazards.in_replay) return;
  if (is_vector_access(first) && memory.role != Role::atomic) threats.push_back({&kReplayedAtomic});
  // Not even clang keeps the sources of an asynchronous copy.
  if ((is_vector_access(first) && !memory.is_transfer()) || is_scalar_access(first))
    threats.push_back({&kReplayedSources});
}

void add_expert_mode_threats(const Operation& first, std::vector<Threat>& threats) {
  if (is_memory(first) && reads_vgprs(first)) threats.push_back({&kUnreadSources});
  if (is_vector(first) && first.effects.vector_kind != wave::VectorKind::nop)
    threats.push_back({&kUnfinishedVectorInstruction});
}

void add_arrival_threats(const Target& target, const Operation& first,
                         std::vector<Threat>& threats) {
  if (target.hazards.in_wave_state && is_memory(first) && reads_vgprs(first))
    threats.push_back({&kAroundArrival});
}

bool is_asynchronous_arrival(const Operation& operation) {
  return operation.effects.barrier == wave::BarrierUse::arrives_in_lds &&
         operation.effects.memory.queue == WaitQueue::async_load;
}

}  // namespace wavecheck::check
