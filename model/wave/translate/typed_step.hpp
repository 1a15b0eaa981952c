// A step of a shortcut as the translator's passes see it: what it computes, from which registers
// into which. selection.hpp turns it into what the interpreter runs.
#pragma once

#include <algorithm>
#include <array>

#include "model/wave/lowering/op.hpp"
#include "model/wave/lowering/unfused.hpp"
#include "model/wave/state/registers.hpp"

namespace wavecheck::wave {

// Consecutive rows or slots.
struct StepOperand {
  enum class File : u8 { none, rows, slots };

  File file = File::none;
  u8 dwords = 0;
  u16 first = 0;
  i32 constant = 0;  // is or-ed to slots, with its sign extended

  static constexpr StepOperand in_rows(u32 first, u32 dwords = 1) {
    return {File::rows, static_cast<u8>(dwords), static_cast<u16>(first)};
  }
  static constexpr StepOperand in_slots(u32 first, u32 dwords = 1) {
    return {File::slots, static_cast<u8>(dwords), static_cast<u16>(first)};
  }
  static constexpr StepOperand of_constant(i32 value, u32 dwords = 1) {
    return {File::slots, static_cast<u8>(dwords), kZeroSlots, value};
  }

  [[nodiscard]] bool is_rows() const { return file == File::rows; }
  [[nodiscard]] bool is_uniform() const { return file == File::slots; }
  [[nodiscard]] bool is_constant() const { return is_uniform() && first == kZeroSlots; }
  // False for a constant, and for a temporary that lives within one instruction.
  [[nodiscard]] bool is_register() const {
    return is_rows() ? first >= kVgprRows : is_uniform() && first < kZeroSlots;
  }

  // Only the low dword of a constant may be taken.
  [[nodiscard]] StepOperand dword(u32 index) const {
    return {file, 1, static_cast<u16>(first + index), constant};
  }
  [[nodiscard]] bool overlaps(StepOperand other) const {
    return file == other.file && first < other.first + other.dwords && other.first < first + dwords;
  }

  bool operator==(const StepOperand&) const = default;
};

struct TypedStep {
  Step plain;  // what it was lowered to; only a fused step does not run that
  Op op = Op::other;
  std::array<StepOperand, 4> sources{};
  StepOperand result{};
  StepOperand flags{};         // a lane mask, a carry or SCC
  StepOperand exec{};          // EXEC, if the step writes that as well as its result
  Unfused* unfused = nullptr;  // if it may give up or is watched
  bool inverted = false;       // it writes the complement of its lane mask
  bool crosses_lanes = false;
  bool keeps_lanes = false;      // it writes only some of the instruction's active lanes
  bool is_observed = false;      // an observer hears of its instruction, so it must stay as it is
  bool has_alike_lanes = false;  // each source is the same in all active lanes
  bool uses_nan_tests = false;   // it compares floats, or selects: see alu/marks/stand_ins.hpp

  [[nodiscard]] std::array<StepOperand, 3> results() const { return {result, flags, exec}; }

  [[nodiscard]] TypedStep rewritten(Op other, const std::array<StepOperand, 4>& from) const {
    TypedStep step = *this;
    step.op = other;
    step.sources = from;
    return step;
  }

  [[nodiscard]] bool is_fused() const { return op != Op::other && op < Op::scalar_move; }
  [[nodiscard]] bool is_wide_product() const {
    return op == Op::multiply_add_pair || op == Op::multiply_add_pair_carry_out ||
           op == Op::multiply_add_signed_pair_carry_out;
  }
  // Whether it is tested for making a NaN or an infinity. The wave then leaves the shortcut here,
  // so no work may move across this step.
  [[nodiscard]] bool is_watched() const {
    return unfused != nullptr && unfused->watched != nullptr;
  }

  [[nodiscard]] bool reads(StepOperand operand) const {
    return (keeps_lanes && result.overlaps(operand)) ||
           std::ranges::any_of(sources, [&](StepOperand each) { return each.overlaps(operand); });
  }
  [[nodiscard]] bool writes(StepOperand operand) const {
    return result.overlaps(operand) || flags.overlaps(operand) || exec.overlaps(operand);
  }
  [[nodiscard]] bool writes_source_of(const TypedStep& other) const {
    return std::ranges::any_of(other.sources, [&](StepOperand each) { return writes(each); });
  }
  [[nodiscard]] bool changes_exec() const { return writes(StepOperand::in_slots(kExec, 2)); }
  [[nodiscard]] bool uses_rows() const {
    return result.is_rows() || std::ranges::any_of(sources, &StepOperand::is_rows) || is_fused();
  }
};

}  // namespace wavecheck::wave
