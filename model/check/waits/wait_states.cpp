#include "model/check/waits/wait_states.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/check/common/register_use.hpp"

namespace wavecheck::check {
namespace {

using wave::RegisterRange;
using File = isa::Operand::Kind;
using Kind = Threat::Kind;
using Pipeline = wave::MatrixPipeline;
using RegisterUse = wave::Effects::HardwareRegisterUse::Kind;
using Role = wave::MemoryEffect::Role;
using wave::LaneCrossing;
using wave::Operation;
using wave::Unit;
using wave::VectorKind;

constexpr RegisterRange kExec{File::scalar, isa::scalar::kExec, 2};
constexpr RegisterRange kVcc{File::scalar, isa::scalar::kVcc, 2};
constexpr RegisterRange kM0{File::scalar, isa::scalar::kM0, 1};

// The registers of a store of more than 8 bytes, which it reads late. A buffer store with an SGPR
// for its offset takes long enough by itself.
std::optional<RegisterRange> wide_store_data(const Operation& operation) {
  const wave::MemoryEffect& memory = operation.effects.memory;
  if ((memory.role != Role::store && memory.role != Role::atomic) || memory.offset_in_sgpr)
    return std::nullopt;
  for (const RegisterRange range : operation.reads)
    if (range.file != File::scalar && range.count > 2) return range;
  return std::nullopt;
}

// The rules for one pair of instructions.
class Rules {
 public:
  Rules(const Target& target, const Operation& first, const Threat& threat, const Operation& second)
      : target_(target),
        first_(first.effects),
        second_(second.effects),
        same_opcode_(threat.kind == Kind::vector_result && first_.vector_kind == VectorKind::dot &&
                     first.has_opcode_of(second)),
        registers_(threat.registers),
        reads_(overlap(second.reads, registers_)),
        writes_(overlap(second.writes, registers_)),
        second_is_vector_(second_.unit == Unit::vector),
        second_is_memory_(second_.unit == Unit::memory || second_.unit == Unit::lds) {}

  [[nodiscard]] Need after(Kind kind) const {
    switch (kind) {
      case Kind::vector_result:
        return first_.vector_kind == VectorKind::dot ? after_dot() : after_vector_result();
      case Kind::scalar_result: return after_scalar_result();
      case Kind::matrix_result: return after_matrix_result();
      case Kind::matrix_accumulator:
        if (!second_is_vector_ || !writes_) break;
        return {first_.passes - 1U, "overwritten", "a matrix instruction began to read it"};
      case Kind::double_matrix:
        if (second_.vector_kind != VectorKind::double_fma) break;
        return {2, "a 64-bit multiply-add is issued", "a 64-bit matrix instruction"};
      case Kind::store_data:
        if (!writes_ || second_is_memory_) break;
        return {target_.hazards.wide_store, "overwritten", "a wide store began to read it"};
      case Kind::m0:
        if (!second_.reads_m0_early) break;
        return {1, "used", "a scalar instruction wrote it"};
      case Kind::hardware_register:
        if (second_.hardware_register.kind == RegisterUse::none ||
            first_.hardware_register.id != second_.hardware_register.id)
          break;
        return {2, "a hardware register is used", "s_setreg wrote it"};
    }
    return {};
  }

 private:
  [[nodiscard]] Need after_dot() const {
    constexpr const char* kCause = "a dot product wrote it";
    if (second_.unit == Unit::matrix) return {};
    if (!same_opcode_) {
      if (reads_) return {3, "read", kCause};
      return writes_ && second_is_vector_ ? Need{3, "overwritten", kCause} : Need{};
    }
    return overlap(second_.factors, registers_) ? Need{3, "read", kCause} : Need{};
  }

  [[nodiscard]] Need after_vector_result() const {
    constexpr const char* kCause = "a vector instruction wrote it";
    if (!reads_ || second_is_memory_) return {};
    if (second_.unit == Unit::matrix) return {2, "read by a matrix instruction", kCause};
    if (second_.crossing == LaneCrossing::dpp) return {2, "read by a DPP instruction", kCause};
    if (!target_.hazards.in_forwarding) return {};
    if (second_.crossing == LaneCrossing::permute) return {2, "read by v_permlane", kCause};
    if (second_.crossing == LaneCrossing::read_lane ||
        second_.crossing == LaneCrossing::read_first_lane)
      return {1, "read into an SGPR", kCause};
    if (first_.vector_kind == VectorKind::transcendental &&
        second_.vector_kind != VectorKind::transcendental)
      return {1, "read", "a transcendental instruction wrote it"};
    if (first_.moves_result) return {1, "read", "SDWA or op_sel wrote a part of it"};
    return {};
  }

  [[nodiscard]] Need after_scalar_result() const {
    constexpr const char* kCause = "a vector instruction wrote it";
    const bool is_exec = overlap(registers_, kExec);
    if (second_.unit == Unit::memory)
      return reads_ && !is_exec ? Need{5, "read by a memory instruction", kCause} : Need{};
    if (second_.unit != Unit::vector && second_.unit != Unit::matrix) return {};
    if (is_exec) {
      if (second_.crossing == LaneCrossing::dpp) return {5, "used by a DPP instruction", kCause};
      if (second_.unit == Unit::matrix) return {4, "used by a matrix instruction", kCause};
      if (target_.hazards.in_forwarding && second_.crossing != LaneCrossing::none)
        return {4, "used by an instruction that crosses lanes", kCause};
    }
    if (!reads_) return {};
    if (overlap(registers_, kVcc) && second_.vector_kind == VectorKind::division_fma)
      return {4, "read by v_div_fmas", kCause};
    if (overlap(second_.lane_select, registers_)) return {4, "used to select a lane", kCause};
    // A mask with a bit for each lane is forwarded.
    if (overlap(second_.lane_mask, registers_)) return {};
    return target_.hazards.in_forwarding ? Need{2, "read as a constant", kCause} : Need{};
  }

  // Until the result is in the register file.
  [[nodiscard]] u32 matrix_latency() const {
    const u32 passes = first_.passes;
    if (first_.pipeline == Pipeline::dgemm) return passes == 4 ? 6 : passes + 3;
    if (first_.pipeline == Pipeline::sgemm) return passes + 2;
    return passes + 3 + (passes != 2 ? target_.matrix_cores.extra_delay : 0);
  }

  [[nodiscard]] u32 accumulator_latency() const {
    const u32 passes = first_.passes;
    const bool to_xdl = second_.pipeline == Pipeline::xdl;
    if (first_.pipeline != Pipeline::xdl && to_xdl) return 0;
    if (second_.accumulator == registers_) {  // forwarded, unless the first is too short for that
      if (first_.pipeline == Pipeline::dgemm) return passes == 4 && second_.passes == 4 ? 4 : 0;
      return target_.hazards.in_accumulators && passes == 2 ? 2 : 0;
    }
    if (first_.pipeline == Pipeline::dgemm) return passes == 4 ? 4 : passes + 1;
    if (first_.pipeline == Pipeline::sgemm) return passes;
    if (!target_.hazards.in_accumulators) return to_xdl ? passes : passes + 1;
    return passes + 1 + (to_xdl || passes != 2 ? target_.matrix_cores.extra_delay : 0);
  }

  [[nodiscard]] Need after_matrix_result() const {
    constexpr const char* kCause = "a matrix instruction began to write it";
    const bool dgemm = first_.pipeline == Pipeline::dgemm;
    if (second_.unit == Unit::matrix) {
      if (overlap(second_.factors, registers_))
        return {matrix_latency(), "read as a factor", kCause};
      return reads_ ? Need{accumulator_latency(), "read as an accumulator", kCause} : Need{};
    }
    if (reads_ && dgemm && second_is_memory_)
      return {first_.passes == 4 ? 9U : 18U, "read", kCause};
    if (reads_) return {matrix_latency(), "read", kCause};
    if (!writes_ || !second_is_vector_) return {};
    return {dgemm ? std::min(matrix_latency(), 11U) : matrix_latency(), "overwritten", kCause};
  }

  const Target& target_;
  const wave::Effects& first_;
  const wave::Effects& second_;
  bool same_opcode_;
  RegisterRange registers_;
  bool reads_, writes_;
  bool second_is_vector_, second_is_memory_;
};

// The matrix unit keeps its own order, so only its last use of a register counts.
bool supersedes(const Operation& second, const Threat& threat) {
  if (second.effects.unit != Unit::matrix) return false;
  if (threat.kind == Kind::matrix_result) return overlap(second.writes, threat.registers);
  return threat.kind == Kind::matrix_accumulator &&
         overlap(second.effects.accumulator, threat.registers);
}

std::string nops_text(u32 wait_states) {
  constexpr u32 kMost = 16;
  if (wait_states <= kMost) return fmt::format("`s_nop {}`", wait_states - 1);
  return nops_text(kMost) + " and " + nops_text(wait_states - kMost);
}

}  // namespace

u32 wait_states_of(const Operation& operation) {
  // LLVM counts both branches at the end of a block, whichever is taken.
  const bool has_twin = operation.effects.control == wave::Control::conditional_branch &&
                        operation.next->effects.control == wave::Control::branch;
  return has_twin ? 2 : operation.effects.wait_states;
}

std::vector<Threat> threats_of(const Operation& operation) {
  const wave::Effects& first = operation.effects;
  std::vector<Threat> threats;
  switch (first.unit) {
    case Unit::scalar:
      if (overlap(operation.writes, kM0) && first.memory.role != Role::load)
        threats.push_back({Kind::m0, kM0, 1});
      if (first.hardware_register.kind == RegisterUse::writes)
        threats.push_back({Kind::hardware_register, {}, 2});
      break;
    case Unit::vector:
      for (const RegisterRange result : operation.writes)
        threats.push_back(result.file == File::scalar
                              ? Threat{Kind::scalar_result, result, 5}
                              : Threat{Kind::vector_result, result,
                                       first.vector_kind == VectorKind::dot ? 3U : 2U});
      break;
    case Unit::matrix:
      for (const RegisterRange result : operation.writes)
        threats.push_back({Kind::matrix_result, result,
                           first.pipeline == Pipeline::dgemm ? 19U : first.passes + 4U,
                           first.pipeline == Pipeline::xdl ? first.passes : 0U});
      if (first.pipeline == Pipeline::dgemm) threats.push_back({Kind::double_matrix, {}, 2});
      if (first.pipeline == Pipeline::xdl && first.accumulator.count != 0 &&
          !overlap(operation.writes, first.accumulator))
        threats.push_back({Kind::matrix_accumulator, first.accumulator, first.passes - 1U});
      break;
    case Unit::memory:
      if (const auto data = wide_store_data(operation))
        threats.push_back({Kind::store_data, *data, 2});
      break;
    case Unit::lds: break;
  }
  return threats;
}

Need need_between(const Target& target, const Operation& first, const Threat& threat,
                  const Operation& second) {
  return Rules(target, first, threat, second).after(threat.kind);
}

std::optional<u32> age_after(const Operation& second, const Threat& threat, u32 age) {
  age += wait_states_of(second);
  if (second.effects.unit == Unit::matrix && second.effects.pipeline == Pipeline::xdl)
    age = std::max(age, threat.busy);
  if (age >= threat.window || supersedes(second, threat)) return std::nullopt;
  return age;
}

std::string hazard_message(const Threat& threat, const Need& need, u32 age,
                           const Operation& second) {
  std::string subject;
  if (threat.registers.count != 0) {
    const auto used = shared(second.reads, threat.registers);
    const auto written = shared(second.writes, threat.registers);
    subject = registers_text(used.value_or(written.value_or(threat.registers))) + " is ";
  }
  return fmt::format("{}{} {} wait state{} after {}, but needs {}; {} before it would do", subject,
                     need.use, age, age == 1 ? "" : "s", need.cause, need.wait_states,
                     nops_text(need.wait_states - age));
}

std::string hazard_note(const Operation& first) {
  return fmt::format("it follows `{}`", first.instruction.text);
}

}  // namespace wavecheck::check
