// Turns one instruction into steps.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/target/target.hpp"
#include "model/wave/interface/fidelity.hpp"
#include "model/wave/lowering/lane_types.hpp"
#include "model/wave/lowering/role.hpp"
#include "model/wave/state/registers.hpp"
#include "model/wave/state/step.hpp"
#include "model/wave/state/variant.hpp"

namespace wavecheck::wave {

// A scalar register or a constant: its value is the slot's, or-ed with the constant.
struct ScalarSource {
  Slot slot = kZeroSlots;
  u64 constant = 0;
};

struct Lowered {
  std::vector<Step> steps;
  std::vector<Role> roles;          // of the steps
  std::optional<Step> single_step;  // does what they do, but for definedness
  Op single_op{};
  std::vector<std::shared_ptr<const void>> payloads;
  std::optional<Mode> next_mode;     // MODE after the instruction, if that changes it
  std::optional<u64> branch_target;  // the last step's data is to point at that code
  bool falls_through = true;
  Fidelity fidelity;
  std::vector<RegisterRange> reads;
  std::vector<RegisterRange> writes;
  Effects effects;
};

// Whatever is not modelled throws Unsupported; so does a modifier that nobody asked for.
class Lowering {
 public:
  Lowering(const Target& target, Variant variant, const Operation& operation, Unit unit);
  Lowered finish() &&;

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] Variant variant() const { return variant_; }
  [[nodiscard]] Mode mode() const { return variant_.mode; }
  [[nodiscard]] Observer::Needs needs() const { return variant_.needs; }
  [[nodiscard]] CpuLevel level() const { return variant_.level; }
  [[nodiscard]] bool register_ecc() const {
    return variant_.register_ecc && target_.register_ecc();
  }
  [[nodiscard]] const isa::Instruction& instruction() const { return *instruction_; }
  [[nodiscard]] u64 next_address() const {
    return operation_.address + operation_.instruction.size;
  }
  [[nodiscard]] u32 wave_size() const { return variant_.wave_size; }
  [[nodiscard]] u32 mask_dwords() const { return wave_size() / 32; }

  [[nodiscard]] std::size_t operand_count() const { return instruction().operands.size(); }
  [[nodiscard]] const isa::Operand& operand(std::size_t index) const;
  const isa::Modifier* modifier(std::string_view name);
  bool flag(std::string_view name) { return modifier(name) != nullptr; }
  i64 number(std::string_view name, i64 absent = 0);
  u32 bit_list(std::string_view name, u32 absent = 0);         // "op_sel:[1,0]" is 0b01
  bool accept(std::initializer_list<std::string_view> names);  // says whether it has any

  // These also record the register for observers. `count` is how many dwords will be used.
  // An operand that names a half uses that one, whatever `halves` says.
  Row read_rows(const isa::Operand& operand, u32 count, Halves halves = Halves::both);
  Row write_rows(const isa::Operand& operand, u32 count, Halves halves = Halves::both);
  Slot read_slots(const isa::Operand& operand, u32 count);
  Slot write_slots(const isa::Operand& operand, u32 count);
  Slot read_slots(Slot first, u32 count);
  Slot write_slots(Slot first, u32 count);
  ScalarSource read_scalar(const isa::Operand& operand, Type type);

  // For observers. The memory effect is set through access/declare.hpp.
  Effects& effects() { return result_.effects; }
  [[nodiscard]] const Lowered& so_far() const { return result_; }

  Row temporary_rows(u32 count = 1);
  Slot temporary_slots();  // two

  void emit(Step step, const Role& role = {});
  // For a scalar instruction that only computes: this step leaves the same values as all that it
  // emits.
  void same_as(Step step, Op op);
  // Emits `attempt`, and then calls `emit_rest`. The attempt's `carry` becomes the number of steps
  // that this has emitted, so that it can skip them.
  void attempt_before(const Step& attempt, const std::function<void()>& emit_rest);
  // Emits the step only if definedness is tracked. It runs before the step that it is about.
  void track(const Step& step);

  template <class T>
  const T* keep(T payload) {
    auto owned = std::make_shared<const T>(std::move(payload));
    result_.payloads.push_back(owned);
    return owned.get();
  }

  // Calls `lower` while `part` stands for the instruction: one of a dual issue, or another that
  // means the same. If there is `diverted`, its vector result goes there.
  void lower_part(const isa::Instruction& part, const std::function<void(Lowering&)>& lower,
                  std::optional<Row> diverted = std::nullopt);

  void go_on_under(Mode mode) { result_.next_mode = mode; }
  void branch_to(u64 address) { result_.branch_target = address; }
  void never_falls_through() { result_.falls_through = false; }
  void approximate(std::string_view bound);
  void may_stop_at(std::string_view cause) { result_.fidelity.may_stop = cause; }  // a literal

 private:
  void refuse_unused_modifiers() const;

  const Target& target_;
  Variant variant_;
  const Operation& operation_;
  const isa::Instruction* instruction_;
  std::optional<Row> diverted_;
  Lowered result_;
  std::vector<bool> used_modifiers_;
  Row next_row_ = kTemporaryRows;
  Slot next_slot_ = kTemporarySlots;
};

template <class Signature>
Signature* for_shape(const Lowering& lowering, const PerShape<Signature>& functions) {
  return functions[lowering.mask_dwords() - 1][lowering.level()];
}

[[noreturn]] void not_modelled(const std::string& what);

}  // namespace wavecheck::wave
