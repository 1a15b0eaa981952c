// The vocabulary of the rules for dependencies that the hardware does not check.
//
// An instruction may leave a *threat* behind: something unfinished that a later one could run into.
// On gfx1250, for example:
//
//   v_wmma_f32_16x16x32_f16 v[16:23], ...   leaves a threat on v[16:23], of age 0
//   v_nop                                   makes it 1
//   v_add_f32 v0, v16, v16                  is a fault, whose remedy is three more v_nop
//
// Each threat has a rule, which says how it ages and what runs into it. The checker of a running
// wave and `wavecheck lint` both apply these rules.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/check/common/register_use.hpp"
#include "model/finding/finding.hpp"
#include "model/target/target.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

constexpr wave::RegisterRange kExecRange{isa::Operand::Kind::scalar, isa::scalar::kExec, 2};
constexpr wave::RegisterRange kVccRange{isa::Operand::Kind::scalar, isa::scalar::kVcc, 2};

// Settings of a wave that switch interlocks off.
struct Modes {
  bool expert = false;       // SCHED_MODE: vector and memory instructions do not await each other
  bool late_replay = false;  // MODE.REPLAY_MODE: the wave goes on while addresses are translated

  bool operator==(const Modes&) const = default;
};

// What to put before an instruction that comes too early.
struct Remedy {
  enum class Kind : u8 { wait_states, vector_nops, vector_move, alu_wait, tensor_wait };

  Kind kind;
  u32 count = 0;                          // how many; for a wait, how many it may leave unfinished
  u8 wave::AluWait::* counter = nullptr;  // of an alu_wait; null for all of them

  [[nodiscard]] bool is_wait() const { return kind >= Kind::alu_wait; }
};

struct Fault {
  wave::RegisterRange registers;  // empty if it is about none
  const char* use;                // "read by a DPP instruction"
  const char* cause;              // "a vector instruction wrote it"
  Remedy remedy;
  u32 distance = 0;  // how many of the remedy's units the code already has
  // The first release of LLVM that guards against it. In code from an older one it is `disputed`,
  // since no change to the source would mend it, unless that source is inline assembly.
  u8 guarded_since = 0;
  finding::Symptom symptom = finding::Symptom::none;

  [[nodiscard]] bool is_error() const { return symptom == finding::Symptom::none; }
};

// For Fault::guarded_since: LLVM 22 lacks the guard, and later sources have it.
constexpr u8 kAfterLlvm22 = 23;
// The same, where no source of LLVM has it yet.
constexpr u8 kInNoLlvm = 255;

struct Rule;

struct Threat {
  const Rule* rule;
  wave::RegisterRange registers{};
  wave::RegisterRange partner{};  // a second result, which is a threat only together with the first
  u32 window = 0;                 // it is over at this age
  u32 busy = 0;  // for so many wait states, the XDL pipeline takes no other instruction
  bool needs_primed_sgpr = false;  // see WaveContext
  bool escapes_llvm = false;       // see makes_llvm_forget
};

// A threat, and a later instruction on its way.
struct Encounter {
  const Target& target;
  const wave::Operation& first;
  const Threat& threat;
  const wave::Operation& second;
  Modes modes;  // at the second

  // Those of the threat's registers that the second instruction reads, or writes.
  [[nodiscard]] std::optional<wave::RegisterRange> read() const;
  [[nodiscard]] std::optional<wave::RegisterRange> written() const;
};

// An age is in the rule's own unit, and starts at 0. Within one phase (see CodeGraph::walk), a
// younger threat must be at least as dangerous as an older one.
struct Rule {
  finding::Kind kind;
  std::optional<Fault> (*fault)(const Encounter&, u32 age);
  // Once the second instruction has run; nothing if the threat is over.
  std::optional<u32> (*age_after)(const Encounter&, u32 age);
};

// Asked only about a fault that would otherwise be disputed. If it is empty, no instruction is.
using IsInlineAssembly = std::function<bool(const wave::Operation&)>;

// As Rule::fault, but with the symptom that the code's compiler calls for.
std::optional<Fault> fault_in(const Encounter& encounter, u32 age,
                              const IsInlineAssembly& is_inline_assembly);

// The threat's age if the remedy had stood before the second instruction.
std::optional<u32> age_after_remedy(const Encounter& encounter, const Remedy& remedy, u32 age);

// Which of two faults at one instruction to report, and to mend, first.
bool is_worse(const Fault& one, const Fault& other);

// The finding's message, and its note at the first instruction.
std::string message_of(const Target& target, const Fault& fault);
std::string threat_note(const wave::Operation& first);

inline bool is_vector(const wave::Operation& operation) {
  return operation.effects.unit == wave::Unit::vector ||
         operation.effects.unit == wave::Unit::matrix;
}

inline bool is_memory(const wave::Operation& operation) {
  return operation.effects.unit == wave::Unit::memory || operation.effects.unit == wave::Unit::lds;
}

inline bool is_scalar_arithmetic(const wave::Operation& operation) {
  return operation.effects.unit == wave::Unit::scalar &&
         operation.effects.memory.role == wave::MemoryEffect::Role::none;
}

inline bool is_scalar(wave::RegisterRange range) {
  return range.file == isa::Operand::Kind::scalar;
}

// As shared(), but the two halves of a register are apart.
std::optional<wave::RegisterRange> shared_halves(std::span<const wave::RegisterRange> ranges,
                                                 wave::RegisterRange other);

}  // namespace wavecheck::check
