#include "model/wave/lowering/lowering.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "model/number/rounding.hpp"
#include "model/target/unsupported.hpp"
#include "model/wave/lowering/value_flow.hpp"

namespace wavecheck::wave {
namespace {

using Kind = isa::Operand::Kind;

void record(std::vector<RegisterRange>& ranges, RegisterRange range) {
  ranges.reserve(4);
  if (std::ranges::find(ranges, range) == ranges.end()) ranges.push_back(range);
}

RegisterRange rows_used(const isa::Operand& operand, u32 count, Halves halves) {
  if (operand.half != isa::Operand::Half::unnamed)
    halves = operand.half == isa::Operand::Half::low ? Halves::low : Halves::high;
  return {operand.kind, operand.index, static_cast<u16>(count), halves};
}

Row rows_of(const Target& target, const isa::Operand& operand, u32 count) {
  if (!operand.is_vector() || operand.count < count || operand.index + count > target.vgprs())
    not_modelled("the operand " + operand.text);
  return static_cast<Row>((operand.kind == Kind::vgpr ? kVgprRows : kAgprRows) + operand.index);
}

Slot slots_of(const isa::Operand& operand, u32 count) {
  if (operand.kind != Kind::scalar || operand.index + count > isa::scalar::kCount)
    not_modelled("the operand " + operand.text);
  return operand.index;
}

// An inline float takes the format of its operand; an integer operand gets that of its width,
// but a 16-bit one gets the 32-bit pattern.
u64 inline_float(double value, Type type) {
  if (type == Type::f16 || type == Type::f16_pair) return number::encode(number::kFp16, value);
  if (type == Type::bf16 || type == Type::bf16_pair)
    return number::encode(number::kBf16, value, number::Rounding::toward_zero);
  return number::encode(bits_of(type) == 64 ? number::kFp64 : number::kFp32, value);
}

u64 integer_constant(const isa::Operand& operand, Type type) {
  const auto bits = static_cast<u64>(operand.integer);
  if (bits_of(type) < 64) return static_cast<u32>(bits);
  const bool is_inline = operand.text.find("0x") == std::string::npos;  // literals print in hex
  if (is_inline || bits >> 32 != 0 || operand.text.starts_with("lit64")) return bits;
  // A 32-bit literal is the high word of a double, and is extended as its integer type asks.
  if (type == Type::f64) return bits << 32;
  return type == Type::i64 ? static_cast<u64>(i64{static_cast<i32>(bits)}) : bits;
}

std::optional<u64> aperture_constant(std::string_view name, Type type) {
  if (name == "src_flat_scratch_base_hi") return kScratchAperture;
  if (name == "src_flat_scratch_base_lo") name = "src_private_base";
  for (const auto& [prefix, aperture] :
       {std::pair{"src_shared_", kLdsAperture}, std::pair{"src_private_", kScratchAperture}}) {
    if (!name.starts_with(prefix)) continue;
    const u64 address = u64{aperture} << 32 | (name.ends_with("limit") ? ~0U : 0U);
    return bits_of(type) == 64 ? address : static_cast<u32>(address);
  }
  return std::nullopt;
}

}  // namespace

void not_modelled(const std::string& what) { throw Unsupported(what + " is not modelled"); }

Lowering::Lowering(const Target& target, Variant variant, const Operation& operation, Unit unit)
    : target_(target),
      variant_(variant),
      operation_(operation),
      instruction_(&operation.instruction),
      used_modifiers_(operation.instruction.modifiers.size()) {
  result_.effects.unit = unit;
  if (instruction_->extension == isa::Instruction::Extension::dpp)
    result_.effects.crossing = LaneCrossing::dpp;
}

void Lowering::refuse_unused_modifiers() const {
  for (std::size_t i = 0; i < used_modifiers_.size(); ++i)
    if (!used_modifiers_[i]) not_modelled("the modifier " + instruction().modifiers[i].name);
}

Lowered Lowering::finish() && {
  refuse_unused_modifiers();
  declare_value_flow(operation_.instruction, mask_dwords(), result_.effects);
  return std::move(result_);
}

void Lowering::lower_part(const isa::Instruction& part, const std::function<void(Lowering&)>& lower,
                          std::optional<Row> diverted) {
  const isa::Instruction* whole = std::exchange(instruction_, &part);
  std::vector<bool> used = std::exchange(used_modifiers_, std::vector<bool>(part.modifiers.size()));
  diverted_ = diverted;
  lower(*this);
  refuse_unused_modifiers();
  diverted_.reset();
  used_modifiers_ = std::move(used);
  instruction_ = whole;
}

const isa::Operand& Lowering::operand(std::size_t index) const {
  if (index >= operand_count()) not_modelled("a form with so few operands");
  return instruction().operands[index];
}

const isa::Modifier* Lowering::modifier(std::string_view name) {
  for (std::size_t i = 0; i < used_modifiers_.size(); ++i) {
    if (instruction().modifiers[i].name != name) continue;
    used_modifiers_[i] = true;
    return &instruction().modifiers[i];
  }
  return nullptr;
}

i64 Lowering::number(std::string_view name, i64 absent) {
  const isa::Modifier* found = modifier(name);
  if (found == nullptr) return absent;
  if (found->values.size() != 1) not_modelled(found->name + ":" + found->text);
  return found->values[0];
}

u32 Lowering::bit_list(std::string_view name, u32 absent) {
  const isa::Modifier* found = modifier(name);
  if (found == nullptr) return absent;
  u32 bits = 0;
  for (std::size_t i = 0; i < found->values.size(); ++i) bits |= u32{found->values[i] != 0} << i;
  return bits;
}

bool Lowering::accept(std::initializer_list<std::string_view> names) {
  bool has_any = false;
  for (const std::string_view name : names) has_any |= flag(name);
  return has_any;
}

Row Lowering::read_rows(const isa::Operand& operand, u32 count, Halves halves) {
  record(result_.reads, rows_used(operand, count, halves));
  return rows_of(target_, operand, count);
}

Row Lowering::write_rows(const isa::Operand& operand, u32 count, Halves halves) {
  record(result_.writes, rows_used(operand, count, halves));
  return diverted_.value_or(rows_of(target_, operand, count));
}

Slot Lowering::read_slots(const isa::Operand& operand, u32 count) {
  return read_slots(slots_of(operand, count), count);
}

Slot Lowering::write_slots(const isa::Operand& operand, u32 count) {
  return operand.text == "null" ? temporary_slots() : write_slots(slots_of(operand, count), count);
}

Slot Lowering::read_slots(Slot first, u32 count) {
  record(result_.reads, {Kind::scalar, first, static_cast<u16>(count)});
  return first;
}

Slot Lowering::write_slots(Slot first, u32 count) {
  record(result_.writes, {Kind::scalar, first, static_cast<u16>(count)});
  return first;
}

ScalarSource Lowering::read_scalar(const isa::Operand& operand, Type type) {
  if (operand.kind == Kind::integer) return {.constant = integer_constant(operand, type)};
  if (operand.kind == Kind::real) return {.constant = inline_float(operand.real, type)};
  if (operand.text == "null") return {};
  if (operand.text.starts_with("src_flat_scratch_base_"))
    effects().reads_scratch_base |= operand.text.ends_with("hi") ? 2 : bits_of(type) == 64 ? 3 : 1;
  if (const auto address = aperture_constant(operand.text, type)) return {.constant = *address};
  return {.slot = read_slots(operand, dwords_of(type))};
}

Row Lowering::temporary_rows(u32 count) {
  const Row first = next_row_;
  if (first + count > kVgprRows) not_modelled("this mix of modifiers");
  next_row_ = static_cast<Row>(first + count);
  return first;
}

Slot Lowering::temporary_slots() {
  const Slot first = next_slot_;
  if (first + 2 > kSlots) not_modelled("this mix of modifiers");
  next_slot_ += 2;
  return first;
}

void Lowering::emit(Step step, const Role& role) {
  constexpr std::size_t kUsualSteps = 4;
  step.operation = &operation_;
  result_.steps.reserve(kUsualSteps);
  result_.roles.reserve(kUsualSteps);
  result_.steps.push_back(step);
  result_.roles.push_back(role);
}

void Lowering::same_as(Step step, Op op) {
  step.operation = &operation_;
  result_.single_step = step;
  result_.single_op = op;
}

void Lowering::attempt_before(const Step& attempt, const std::function<void()>& emit_rest) {
  emit(attempt);
  const std::size_t first = result_.steps.size();
  emit_rest();
  result_.steps[first - 1].carry = static_cast<u16>(result_.steps.size() - first);
}

void Lowering::track(const Step& step) {
  if (needs().definedness) emit(step, {Role::Kind::tracks});
}

void Lowering::approximate(std::string_view bound) {
  result_.fidelity.level = Fidelity::Level::approximate;
  result_.fidelity.note = bound;
}

}  // namespace wavecheck::wave
