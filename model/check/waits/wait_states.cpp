#include "model/check/waits/wait_states.hpp"

#include <algorithm>

namespace wavecheck::check {
namespace {

using wave::RegisterRange;
using File = isa::Operand::Kind;
using Pipeline = wave::MatrixPipeline;
using RegisterUse = wave::Effects::HardwareRegisterUse::Kind;
using Role = wave::MemoryEffect::Role;
using wave::LaneCrossing;
using wave::Operation;
using wave::Unit;
using wave::VectorKind;

constexpr RegisterRange kM0{File::scalar, isa::scalar::kM0, 1};

struct Need {
  u32 wait_states = 0;
  const char* use = "";
  const char* cause = "";
  finding::Symptom symptom = finding::Symptom::none;
};

// The registers of a store of more than 8 bytes, which it reads late.
std::optional<RegisterRange> wide_store_data(const Operation& operation) {
  const Role role = operation.effects.memory.role;
  if (role != Role::store && role != Role::atomic) return std::nullopt;
  for (const RegisterRange range : operation.reads)
    if (!is_scalar(range) && range.count > 2) return range;
  return std::nullopt;
}

bool has_agpr(std::span<const RegisterRange> ranges) {
  return std::ranges::find(ranges, File::agpr, &RegisterRange::file) != ranges.end();
}

// What the second of two instructions needs, after each sort of threat.
class Needs {
 public:
  explicit Needs(const Encounter& encounter)
      : encounter_(encounter),
        target_(encounter.target),
        first_(encounter.first.effects),
        second_(encounter.second.effects),
        registers_(encounter.threat.registers),
        reads_(overlap(encounter.second.reads, registers_)),
        writes_(overlap(encounter.second.writes, registers_)),
        second_is_vector_(second_.unit == Unit::vector),
        second_is_memory_(is_memory(encounter.second)) {}

  [[nodiscard]] Need after_dot() const {
    constexpr const char* kCause = "a dot product wrote it";
    if (second_.unit == Unit::matrix || !(reads_ || writes_)) return {};
    if (!encounter_.first.has_opcode_of(encounter_.second)) {
      if (reads_) return {3, "read", kCause};
      return second_is_vector_ ? Need{3, "overwritten", kCause} : Need{};
    }
    return overlap(second_.factors, registers_) ? Need{3, "read", kCause} : Need{};
  }

  [[nodiscard]] Need after_vector_result() const {
    constexpr const char* kCause = "a vector instruction wrote it";
    if (!reads_) return {};
    if (target_.hazards.in_separate_agprs)
      if (const Need need = around_agpr_moves(); need.wait_states != 0) return need;
    if (second_is_memory_) {
      const wave::Effects& next = encounter_.first.next->effects;
      const bool is_hidden = target_.hazards.across_double_matrix && next.unit == Unit::matrix &&
                             next.pipeline == Pipeline::dgemm;
      return is_hidden ? Need{2, "read by a memory instruction, across a 64-bit MFMA,", kCause}
                       : Need{};
    }
    if (second_.unit == Unit::matrix) return {2, "read by a matrix instruction", kCause};
    if (second_.crossing == LaneCrossing::dpp) return {2, "read by a DPP instruction", kCause};
    if (!target_.hazards.in_forwarding) return {};
    if (second_.vector_kind == VectorKind::permlane) return {2, "read by v_permlane", kCause};
    if (second_.crossing == LaneCrossing::read_lane ||
        second_.crossing == LaneCrossing::read_first_lane)
      return {1, "read into an SGPR", kCause};
    if (first_.vector_kind == VectorKind::transcendental &&
        second_.vector_kind != VectorKind::transcendental)
      return {1, "read", "a transcendental instruction wrote it"};
    if (first_.moves_result) return {1, "read", "SDWA or op_sel wrote a part of it"};
    return {};
  }

  // With separate AGPRs: v_accvgpr_write wrote the register.
  [[nodiscard]] Need after_agpr_write() const {
    constexpr const char* kCause = "v_accvgpr_write wrote it";
    if (!reads_) return {};
    if (second_.unit != Unit::matrix) return {3, "read", kCause};
    return overlap(second_.factors, registers_) ? Need{3, "read as a factor", kCause}
                                                : Need{1, "read as an accumulator", kCause};
  }

  [[nodiscard]] Need after_scalar_result() const {
    constexpr const char* kCause = "a vector instruction wrote it";
    const bool is_exec = overlap(registers_, kExecRange);
    if (second_.unit == Unit::memory)
      return reads_ && !is_exec ? Need{5, "read by a memory instruction", kCause} : Need{};
    if (!is_vector(encounter_.second)) return {};
    if (is_exec) {
      if (second_.crossing == LaneCrossing::dpp) return {5, "used by a DPP instruction", kCause};
      if (second_.unit == Unit::matrix) return {4, "used by a matrix instruction", kCause};
      if (target_.hazards.in_separate_agprs && has_agpr(encounter_.second.writes))
        return {4, "used by v_accvgpr_write", kCause};
      if (target_.hazards.in_forwarding && second_.crossing != LaneCrossing::none)
        return {4, "used by an instruction that crosses lanes", kCause};
    }
    if (!reads_) return {};
    if (overlap(registers_, kVccRange) && second_.vector_kind == VectorKind::division_fma)
      return {4, "read by v_div_fmas", kCause};
    if (overlap(second_.lane_select, registers_)) return {4, "used to select a lane", kCause};
    // A mask with a bit for each lane is forwarded.
    if (overlap(second_.lane_mask, registers_)) return {};
    return target_.hazards.in_forwarding ? Need{2, "read as a constant", kCause} : Need{};
  }

  [[nodiscard]] Need after_matrix_result() const {
    constexpr const char* kCause = "a matrix instruction began to write it";
    const bool dgemm = first_.pipeline == Pipeline::dgemm;
    if (second_.unit == Unit::matrix) {
      if (overlap(second_.factors, registers_))
        return {factor_latency(), "read as a factor", kCause};
      return reads_ ? Need{accumulator_latency(), "read as an accumulator", kCause} : Need{};
    }
    if (reads_ && dgemm && second_is_memory_)
      return {first_.passes == 4 ? 9U : 18U, "read", kCause};
    if (reads_) return {matrix_latency(), "read", kCause};
    if (!writes_ || !second_is_vector_) return {};
    if (target_.hazards.in_separate_agprs) return {first_.passes - 1U, "overwritten", kCause};
    return {dgemm ? std::min(matrix_latency(), 11U) : matrix_latency(), "overwritten", kCause};
  }

  [[nodiscard]] Need after_accumulator_read() const {
    if (!second_is_vector_ || !writes_) return {};
    const int early = target_.hazards.in_separate_agprs ? 3 : 1;
    return {static_cast<u32>(std::max(first_.passes - early, 0)), "overwritten",
            "a matrix instruction began to read it"};
  }

  [[nodiscard]] Need after_double_matrix() const {
    if (second_.vector_kind != VectorKind::double_fma) return {};
    return {2, "a 64-bit multiply-add is issued", "a 64-bit matrix instruction"};
  }

  // An SGPR for a buffer's offset takes the store one more cycle, and so counts as a wait state.
  [[nodiscard]] Need after_wide_store() const {
    if (!writes_ || second_is_memory_) return {};
    Need need{target_.hazards.wide_store, "overwritten", "a wide store began to read it"};
    if (!first_.memory.offset_in_sgpr) return need;
    const Hazards::Evidence evidence = target_.hazards.wide_store_with_offset;
    need.wait_states = evidence == Hazards::Evidence::none ? 0 : 1;
    if (evidence == Hazards::Evidence::suspected) need.symptom = finding::Symptom::precaution;
    return need;
  }

  [[nodiscard]] Need after_m0() const {
    return second_.reads_m0_early ? Need{1, "used", "a scalar instruction wrote it"} : Need{};
  }

  [[nodiscard]] Need after_setreg() const {
    if (second_.hardware_register.kind == RegisterUse::none ||
        first_.hardware_register.id != second_.hardware_register.id)
      return {};
    return {2, "a hardware register is used", "s_setreg wrote it"};
  }

 private:
  // With separate AGPRs, the moves to and from them run in the matrix unit.
  [[nodiscard]] Need around_agpr_moves() const {
    if (second_is_memory_ && has_agpr(encounter_.first.reads))
      return {2, "read by a memory instruction", "v_accvgpr_read wrote it"};
    if (second_is_vector_ && has_agpr(encounter_.second.writes))
      return {2, "read by v_accvgpr_write", "a vector instruction wrote it"};
    return {};
  }

  // Until the result is in the register file.
  [[nodiscard]] u32 matrix_latency() const {
    const u32 passes = first_.passes;
    if (first_.pipeline == Pipeline::dgemm) return passes == 4 ? 6 : passes + 3;
    if (first_.pipeline == Pipeline::sgemm || target_.hazards.in_separate_agprs) return passes + 2;
    return passes + 3 + (passes != 2 ? target_.matrix_cores.extra_delay : 0);
  }

  [[nodiscard]] u32 factor_latency() const {
    return target_.hazards.in_separate_agprs ? 4 : matrix_latency();
  }

  [[nodiscard]] u32 accumulator_latency() const {
    const u32 passes = first_.passes;
    const bool to_xdl = second_.pipeline == Pipeline::xdl;
    if (first_.pipeline != Pipeline::xdl && to_xdl) return 0;
    if (second_.accumulator == registers_) {  // forwarded, unless the first is too short for that
      if (first_.pipeline == Pipeline::dgemm) return passes == 4 && second_.passes == 4 ? 4 : 0;
      return target_.hazards.in_accumulators && passes == 2 ? 2 : 0;
    }
    if (target_.hazards.in_separate_agprs) return 2;
    if (first_.pipeline == Pipeline::dgemm) return passes == 4 ? 4 : passes + 1;
    if (first_.pipeline == Pipeline::sgemm) return passes;
    if (!target_.hazards.in_accumulators) return to_xdl ? passes : passes + 1;
    return passes + 1 + (to_xdl || passes != 2 ? target_.matrix_cores.extra_delay : 0);
  }

  const Encounter& encounter_;
  const Target& target_;
  const wave::Effects& first_;
  const wave::Effects& second_;
  RegisterRange registers_;
  bool reads_, writes_;
  bool second_is_vector_, second_is_memory_;
};

template <Need (Needs::*After)() const>
std::optional<Fault> too_soon(const Encounter& encounter, u32 age) {
  const Need need = (Needs(encounter).*After)();
  if (need.wait_states <= age) return std::nullopt;
  const RegisterRange registers = encounter.threat.registers;
  return Fault{.registers = shared(encounter.second.reads, registers)
                                .value_or(encounter.written().value_or(registers)),
               .use = need.use,
               .cause = need.cause,
               .remedy = {Remedy::Kind::wait_states, need.wait_states - age},
               .distance = age,
               .symptom = need.symptom};
}

std::optional<u32> count_wait_states(const Encounter& encounter, u32 age) {
  const wave::Effects& second = encounter.second.effects;
  // LLVM counts both branches at the end of a block, whichever is taken.
  const bool has_twin = second.control == wave::Control::conditional_branch &&
                        encounter.second.next->effects.control == wave::Control::branch;
  age += has_twin ? 2 : second.wait_states;
  if (second.unit == Unit::matrix && second.pipeline == Pipeline::xdl)
    age = std::max(age, encounter.threat.busy);
  return age < encounter.threat.window ? std::optional(age) : std::nullopt;
}

// The matrix unit keeps its own order, so only its last use of a register counts.
std::optional<u32> until_next_result(const Encounter& encounter, u32 age) {
  if (encounter.second.effects.unit == Unit::matrix && encounter.written()) return std::nullopt;
  return count_wait_states(encounter, age);
}

std::optional<u32> until_next_accumulation(const Encounter& encounter, u32 age) {
  if (overlap(encounter.second.effects.accumulator, encounter.threat.registers))
    return std::nullopt;
  return count_wait_states(encounter, age);
}

// A scalar instruction that replaces the result has had to wait for it.
std::optional<u32> until_replaced(const Encounter& encounter, u32 age) {
  const auto written = encounter.written();
  if (written && written->count == encounter.threat.registers.count &&
      is_scalar_arithmetic(encounter.second))
    return std::nullopt;
  return count_wait_states(encounter, age);
}

template <Need (Needs::*After)() const, auto Age = count_wait_states>
constexpr Rule kRule{finding::Kind::hazard, too_soon<After>, Age};

Threat threat_of_vector_result(const Target& target, const Operation& first, RegisterRange result) {
  if (is_scalar(result))
    return {&kRule<&Needs::after_scalar_result, until_replaced>, result, {}, 5};
  if (result.file == File::agpr && target.hazards.in_separate_agprs)
    return {&kRule<&Needs::after_agpr_write>, result, {}, 3};
  if (first.effects.vector_kind == VectorKind::dot && target.hazards.in_dot_products)
    return {&kRule<&Needs::after_dot>, result, {}, 3};
  return {&kRule<&Needs::after_vector_result>, result, {}, 2};
}

void add_matrix_threats(const Operation& first, std::vector<Threat>& threats) {
  const wave::Effects& effects = first.effects;
  const bool xdl = effects.pipeline == Pipeline::xdl;
  const bool dgemm = effects.pipeline == Pipeline::dgemm;
  for (const RegisterRange result : first.writes)
    threats.push_back({.rule = &kRule<&Needs::after_matrix_result, until_next_result>,
                       .registers = result,
                       .window = dgemm ? 19U : effects.passes + 4U,
                       .busy = xdl ? effects.passes : 0U});
  if (dgemm) threats.push_back({.rule = &kRule<&Needs::after_double_matrix>, .window = 2});
  if (xdl && effects.accumulator.count != 0 && !overlap(first.writes, effects.accumulator))
    threats.push_back({.rule = &kRule<&Needs::after_accumulator_read, until_next_accumulation>,
                       .registers = effects.accumulator,
                       .window = effects.passes - 1U});
}

}  // namespace

void add_wait_state_threats(const Target& target, const Operation& first,
                            std::vector<Threat>& threats) {
  switch (first.effects.unit) {
    case Unit::scalar:
      if (overlap(first.writes, kM0) && first.effects.memory.role != Role::load)
        threats.push_back({&kRule<&Needs::after_m0>, kM0, {}, 1});
      if (first.effects.hardware_register.kind == RegisterUse::writes)
        threats.push_back({.rule = &kRule<&Needs::after_setreg>, .window = 2});
      break;
    case Unit::vector:
      for (const RegisterRange result : first.writes)
        threats.push_back(threat_of_vector_result(target, first, result));
      break;
    case Unit::matrix: add_matrix_threats(first, threats); break;
    case Unit::memory:
      if (const auto data = wide_store_data(first))
        threats.push_back({&kRule<&Needs::after_wide_store>, *data, {}, 2});
      break;
    case Unit::lds: break;
  }
}

}  // namespace wavecheck::check
