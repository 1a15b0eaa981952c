#include "model/wave/translate/instruction_set.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/target/unsupported.hpp"

namespace wavecheck::wave {

InstructionSet::InstructionSet() {
  for (const auto add_chapter : {add_program_control,
                                 add_hardware_registers,
                                 add_scalar_alu,
                                 add_scalar_memory,
                                 add_vector_bits,
                                 add_vector_integer,
                                 add_vector_integer16,
                                 add_vector_float,
                                 add_vector_half,
                                 add_vector_division,
                                 add_vector_transcendental,
                                 add_vector_convert,
                                 add_vector_small_floats,
                                 add_vector_compare,
                                 add_vector_dot,
                                 add_cross_lane,
                                 add_matrix,
                                 add_flat_memory,
                                 add_buffer_memory,
                                 add_data_share})
    add_chapter(*this);
}

const InstructionSet& InstructionSet::instance() {
  // Never destroyed: a program may launch kernels from its own static destructors.
  static const InstructionSet* const set = new InstructionSet;
  return *set;
}

void InstructionSet::add(std::string_view names, const Lower& lower) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    names.remove_prefix(std::min(names.size(), name.size() + 1));
    if (name.ends_with('*'))
      by_prefix_.emplace_back(name.substr(0, name.size() - 1), lower);
    else if (!by_name_.emplace(name, lower).second)
      throw std::logic_error(std::string(name) + " is defined twice");
  }
}

Lowered InstructionSet::lower(const Target& target, Variant variant,
                              const Operation& operation) const {
  if (!target.executable) not_modelled("the machine code of " + std::string(target.name));
  const std::string& mnemonic = operation.instruction.mnemonic;
  const auto named = by_name_.find(mnemonic);
  const auto prefixed = std::ranges::find_if(
      by_prefix_, [&](const auto& entry) { return mnemonic.starts_with(entry.first); });
  if (named == by_name_.end() && prefixed == by_prefix_.end()) not_modelled("this instruction");

  Lowering lowering(target, variant, operation);
  (named != by_name_.end() ? named->second : prefixed->second)(lowering);
  return std::move(lowering).finish();
}

Fidelity fidelity_of(const Target& target, const isa::Instruction& instruction) {
  try {
    return InstructionSet::instance().lower(target, {}, {.instruction = instruction}).fidelity;
  } catch (const Unsupported& error) {
    return {Fidelity::Level::unsupported, error.what()};
  }
}

}  // namespace wavecheck::wave
