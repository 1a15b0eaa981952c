#include "model/check/waits/wait_states.hpp"

#include <algorithm>

#include "model/check/common/register_use.hpp"

namespace wavecheck::check {
namespace {

using wave::RegisterRange;
using File = isa::Operand::Kind;
using Kind = Threat::Kind;
using Pipeline = Timing::Pipeline;
using Unit = Timing::Unit;

constexpr RegisterRange kExec{File::scalar, isa::scalar::kExec, 2};
constexpr RegisterRange kVcc{File::scalar, isa::scalar::kVcc, 2};
constexpr RegisterRange kM0{File::scalar, isa::scalar::kM0, 1};

bool since_cdna3(const Target& target) { return target.generation != Generation::cdna2; }
bool is_cdna4(const Target& target) { return target.generation == Generation::cdna4; }

const isa::Instruction& instruction_of(const Timing& timing) {
  return timing.operation->instruction;
}

bool is(const Timing& timing, std::initializer_list<std::string_view> prefixes) {
  return starts_with_any(instruction_of(timing).mnemonic, prefixes);
}

bool is_dpp(const Timing& timing) {
  return instruction_of(timing).extension == isa::Instruction::Extension::dpp;
}

bool operand_overlaps(const Timing& timing, std::size_t index, RegisterRange registers) {
  const auto& operands = instruction_of(timing).operands;
  return index < operands.size() && overlap(range_of(operands[index]), registers);
}

// Of four cycles each.
u32 passes_of(const Target& target, const isa::Instruction& instruction, Pipeline pipeline) {
  const std::string_view name = instruction.mnemonic;
  const u32 side = contains(name, "_32x32") ? 32 : contains(name, "_16x16") ? 16 : 4;
  if (pipeline == Pipeline::dgemm) return side == 4 ? 4 : is_cdna4(target) ? 16 : 8;
  const auto has_8_bits = [&](std::string_view format) {
    const isa::Modifier* chosen = find_modifier(instruction, format);
    return chosen == nullptr || chosen->values.empty() || chosen->values[0] < 2;
  };
  const bool slow = !since_cdna3(target) || pipeline == Pipeline::sgemm || contains(name, "b_") ||
                    (name.ends_with("f8f6f4") && (has_8_bits("cbsz") || has_8_bits("blgp")));
  return slow ? side / 2 : side / 4;
}

// The registers of a store of more than 8 bytes, which it reads late. A buffer store with an SGPR
// for its offset takes long enough by itself.
std::optional<RegisterRange> wide_store_data(const isa::Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  const auto& operands = instruction.operands;
  if (operands.size() < 2 || (!contains(name, "store") && !contains(name, "atomic")))
    return std::nullopt;
  if (contains(name, "buffer_") && operands.back().kind == File::scalar) return std::nullopt;
  for (const isa::Operand& operand : operands)
    if (operand.is_vector() && operand.count > 2) return range_of(operand);
  return std::nullopt;
}

// SDWA or op_sel puts the result somewhere other than at the low end of a whole register.
bool moves_its_result(const Timing& timing) {
  if (const isa::Modifier* part = find_modifier(instruction_of(timing), "dst_sel"))
    return part->text != "DWORD";
  const isa::Modifier* select = find_modifier(instruction_of(timing), "op_sel");
  return select != nullptr && !select->values.empty() && select->values.back() != 0 &&
         !is(timing, {"v_pk_", "v_fma_mix", "v_mad_mix", "v_dot"});
}

// The low bits of the immediate, in s_getreg and s_setreg.
u64 hardware_register_of(const Timing& timing) { return instruction_of(timing).bits & 0x3f; }

// The rules for one pair of instructions.
class Rules {
 public:
  Rules(const Target& target, const Timing& first, const Threat& threat, const Timing& second)
      : target_(target),
        first_(first),
        second_(second),
        registers_(threat.registers),
        reads_(overlap(second.operation->reads, registers_)),
        writes_(overlap(second.operation->writes, registers_)),
        second_is_vector_(second.unit == Unit::vector),
        second_is_memory_(second.unit == Unit::memory || second.unit == Unit::lds) {}

  [[nodiscard]] Need after(Kind kind) const {
    switch (kind) {
      case Kind::vector_result: return first_.is_dot ? after_dot() : after_vector_result();
      case Kind::scalar_result: return after_scalar_result();
      case Kind::matrix_result: return after_matrix_result();
      case Kind::matrix_accumulator:
        if (!second_is_vector_ || !writes_) break;
        return {first_.passes - 1, "overwritten", "a matrix instruction began to read it"};
      case Kind::double_matrix:
        if (!is(second_, {"v_fma_f64", "v_fmac_f64"})) break;
        return {2, "a 64-bit multiply-add is issued", "a 64-bit matrix instruction"};
      case Kind::store_data:
        if (!writes_ || second_is_memory_) break;
        return {since_cdna3(target_) ? 2U : 1U, "overwritten", "a wide store began to read it"};
      case Kind::m0:
        if (!(reads_ && second_.unit == Unit::memory && loads_to_lds()) &&
            !is(second_, {"s_movrel", "s_sendmsg", "ds_read_addtid", "ds_write_addtid", "ds_gws"}))
          break;
        return {1, "used", "a scalar instruction wrote it"};
      case Kind::hardware_register:
        if (!is(second_, {"s_getreg", "s_setreg"}) ||
            hardware_register_of(first_) != hardware_register_of(second_))
          break;
        return {2, "a hardware register is used", "s_setreg wrote it"};
    }
    return {};
  }

 private:
  [[nodiscard]] bool loads_to_lds() const {
    return contains(instruction_of(second_).mnemonic, "_lds_") ||
           find_modifier(instruction_of(second_), "lds") != nullptr;
  }

  [[nodiscard]] Need after_dot() const {
    constexpr const char* kCause = "a dot product wrote it";
    if (second_.unit == Unit::matrix) return {};
    if (instruction_of(first_).mnemonic != instruction_of(second_).mnemonic) {
      if (reads_) return {3, "read", kCause};
      return writes_ && second_is_vector_ ? Need{3, "overwritten", kCause} : Need{};
    }
    const bool is_factor =
        operand_overlaps(second_, 1, registers_) || operand_overlaps(second_, 2, registers_);
    return is_factor ? Need{3, "read", kCause} : Need{};
  }

  [[nodiscard]] Need after_vector_result() const {
    constexpr const char* kCause = "a vector instruction wrote it";
    if (!reads_ || second_is_memory_) return {};
    if (second_.unit == Unit::matrix) return {2, "read by a matrix instruction", kCause};
    if (is_dpp(second_)) return {2, "read by a DPP instruction", kCause};
    if (!since_cdna3(target_)) return {};
    if (is(second_, {"v_permlane"})) return {2, "read by v_permlane", kCause};
    if (is(second_, {"v_readlane", "v_readfirstlane"})) return {1, "read into an SGPR", kCause};
    if (first_.is_transcendental && !second_.is_transcendental)
      return {1, "read", "a transcendental instruction wrote it"};
    if (moves_its_result(first_)) return {1, "read", "SDWA or op_sel wrote a part of it"};
    return {};
  }

  [[nodiscard]] Need after_scalar_result() const {
    constexpr const char* kCause = "a vector instruction wrote it";
    const bool is_exec = overlap(registers_, kExec);
    if (second_.unit == Unit::memory)
      return reads_ && !is_exec ? Need{5, "read by a memory instruction", kCause} : Need{};
    if (second_.unit != Unit::vector && second_.unit != Unit::matrix) return {};
    if (is_exec) {
      if (is_dpp(second_)) return {5, "used by a DPP instruction", kCause};
      if (second_.unit == Unit::matrix) return {4, "used by a matrix instruction", kCause};
      if (since_cdna3(target_) &&
          is(second_, {"v_readlane", "v_readfirstlane", "v_writelane", "v_permlane"}))
        return {4, "used by an instruction that crosses lanes", kCause};
    }
    if (!reads_) return {};
    if (overlap(registers_, kVcc) && is(second_, {"v_div_fmas"}))
      return {4, "read by v_div_fmas", kCause};
    if (is(second_, {"v_readlane", "v_writelane"}) && operand_overlaps(second_, 2, registers_))
      return {4, "used to select a lane", kCause};
    // A mask with a bit for each lane is forwarded.
    if (is(second_, {"v_cndmask", "v_addc", "v_subb"}) &&
        operand_overlaps(second_, instruction_of(second_).operands.size() - 1, registers_))
      return {};
    return since_cdna3(target_) ? Need{2, "read as a constant", kCause} : Need{};
  }

  // Until the result is in the register file.
  [[nodiscard]] u32 matrix_latency() const {
    const u32 passes = first_.passes;
    if (first_.pipeline == Pipeline::dgemm) return passes == 4 ? 6 : passes + 3;
    if (first_.pipeline == Pipeline::sgemm) return passes + 2;
    return passes + (is_cdna4(target_) && passes != 2 ? 4 : 3);
  }

  [[nodiscard]] u32 accumulator_latency() const {
    const u32 passes = first_.passes;
    const bool to_xdl = second_.pipeline == Pipeline::xdl;
    if (first_.pipeline != Pipeline::xdl && to_xdl) return 0;
    if (second_.accumulator == registers_) {  // forwarded, unless the first is too short for that
      if (first_.pipeline == Pipeline::dgemm) return passes == 4 && second_.passes == 4 ? 4 : 0;
      return since_cdna3(target_) && passes == 2 ? 2 : 0;
    }
    if (first_.pipeline == Pipeline::dgemm) return passes == 4 ? 4 : passes + 1;
    if (first_.pipeline == Pipeline::sgemm) return passes;
    if (!since_cdna3(target_)) return to_xdl ? passes : passes + 1;
    return passes + (is_cdna4(target_) && (to_xdl || passes != 2) ? 2 : 1);
  }

  [[nodiscard]] Need after_matrix_result() const {
    constexpr const char* kCause = "a matrix instruction began to write it";
    const bool dgemm = first_.pipeline == Pipeline::dgemm;
    if (second_.unit == Unit::matrix) {
      const std::size_t c = is(second_, {"v_smfmac"}) ? 0 : 3;
      for (std::size_t i = 1; i < instruction_of(second_).operands.size(); ++i)
        if (i != c && operand_overlaps(second_, i, registers_))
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
  const Timing& first_;
  const Timing& second_;
  RegisterRange registers_;
  bool reads_, writes_;
  bool second_is_vector_, second_is_memory_;
};

}  // namespace

Timing timing_of(const Target& target, const wave::Operation& operation) {
  const isa::Instruction& instruction = operation.instruction;
  const std::string_view name = instruction.mnemonic;
  Timing timing{&operation};
  if (name.starts_with("s_")) {
    if (name == "s_nop") timing.wait_states += static_cast<u32>(instruction.bits & 0xf);
    // LLVM counts both branches at the end of a block, whichever is taken.
    if (operation.target != nullptr && operation.next != nullptr &&
        operation.next->instruction.mnemonic == "s_branch")
      timing.wait_states = 2;
  } else if (!name.starts_with("v_")) {
    timing.unit = name.starts_with("ds_") ? Unit::lds : Unit::memory;
  } else if (is(timing, {"v_mfma", "v_smfmac"}) && instruction.operands.size() > 3) {
    timing.unit = Unit::matrix;
    timing.pipeline = name.ends_with("f64")                           ? Pipeline::dgemm
                      : since_cdna3(target) && name.ends_with("_f32") ? Pipeline::sgemm
                                                                      : Pipeline::xdl;
    timing.passes = passes_of(target, instruction, timing.pipeline);
    timing.accumulator = range_of(instruction.operands[is(timing, {"v_smfmac"}) ? 0 : 3]);
  } else {
    timing.unit = Unit::vector;
    timing.is_dot = name.starts_with("v_dot");
    timing.is_transcendental =
        is(timing, {"v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_"});
  }
  return timing;
}

std::vector<Threat> threats_of(const Timing& first) {
  const wave::Operation& operation = *first.operation;
  std::vector<Threat> threats;
  switch (first.unit) {
    case Unit::scalar:
      if (overlap(operation.writes, kM0) && !is(first, {"s_load", "s_buffer_load"}))
        threats.push_back({Kind::m0, kM0, 1});
      if (is(first, {"s_setreg"})) threats.push_back({Kind::hardware_register, {}, 2});
      break;
    case Unit::vector:
      for (const RegisterRange result : operation.writes)
        threats.push_back(result.file == File::scalar
                              ? Threat{Kind::scalar_result, result, 5}
                              : Threat{Kind::vector_result, result, first.is_dot ? 3U : 2U});
      break;
    case Unit::matrix:
      for (const RegisterRange result : operation.writes)
        threats.push_back({Kind::matrix_result, result,
                           first.pipeline == Pipeline::dgemm ? 19 : first.passes + 4});
      if (first.pipeline == Pipeline::dgemm) threats.push_back({Kind::double_matrix, {}, 2});
      if (first.pipeline == Pipeline::xdl && first.accumulator.count != 0 &&
          !overlap(operation.writes, first.accumulator))
        threats.push_back({Kind::matrix_accumulator, first.accumulator, first.passes - 1});
      break;
    case Unit::memory:
      if (const auto data = wide_store_data(operation.instruction))
        threats.push_back({Kind::store_data, *data, 2});
      break;
    case Unit::lds: break;
  }
  return threats;
}

Need need_between(const Target& target, const Timing& first, const Threat& threat,
                  const Timing& second) {
  return Rules(target, first, threat, second).after(threat.kind);
}

bool supersedes(const Timing& second, const Threat& threat) {
  if (second.unit != Unit::matrix) return false;
  if (threat.kind == Kind::matrix_result)
    return overlap(second.operation->writes, threat.registers);
  return threat.kind == Kind::matrix_accumulator && overlap(second.accumulator, threat.registers);
}

}  // namespace wavecheck::check
