// Which registers a wave may read before it overwrites them. A result that is not among them is
// dead: it need not be computed, and no guard has to define it.
#pragma once

#include <bitset>
#include <span>
#include <vector>

#include "model/wave/lowering/lowering.hpp"
#include "model/wave/translate/typed_step.hpp"

namespace wavecheck::wave {

// Whether it reads and writes registers in just the lanes of EXEC.
bool is_plain_access(const Effects& effects);

// Only SGPRs, VCC, SCC and the first 256 VGPRs are followed; other registers are always live.
class LiveRegisters {
 public:
  static LiveRegisters all();

  // Of one dword. For a row it is about the lanes in EXEC, or with `in_any_lane` about all.
  [[nodiscard]] bool has(StepOperand dword, bool in_any_lane = false) const;

  void add(const LiveRegisters& others);
  bool operator==(const LiveRegisters&) const = default;

 private:
  friend class RegisterUse;
  static constexpr u32 kVgprs = 256;

  void set(StepOperand::File file, u32 first, u32 count, bool is_live, bool in_any_lane = false);

  // A write under EXEC ends a value only in the active lanes, so the others have their own set.
  std::bitset<kVgprs> active_, inactive_;
  std::bitset<isa::scalar::kCount> slots_;
};

// What one instruction does to the live registers.
class RegisterUse {
 public:
  RegisterUse() = default;
  RegisterUse(std::span<const TypedStep> shortcut, bool is_observed);
  // For an instruction that does more than compute.
  explicit RegisterUse(const Lowered& lowered);

  [[nodiscard]] LiveRegisters live_before(LiveRegisters after) const;
  // Those of `after` that it does not overwrite.
  [[nodiscard]] LiveRegisters outliving(LiveRegisters after) const;

 private:
  // Compilers use a 64-bit multiply-add for its low word, with any register as the addend's high
  // one. That is read only if the result's high word or the carry is.
  struct HighWord {
    StepOperand source, result, carry;
  };

  LiveRegisters read_, overwritten_;
  HighWord high_word_;
  bool changes_exec_ = false;
};

// Steps of instructions that follow one another, and that nothing enters but at the first.
struct Stretch {
  std::vector<TypedStep> steps;
  LiveRegisters live_after;

  // Whether anything after that step may read what the operand then holds.
  [[nodiscard]] bool is_read_after(std::size_t index, StepOperand operand) const;
};

}  // namespace wavecheck::wave
