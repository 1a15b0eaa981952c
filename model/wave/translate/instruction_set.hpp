// The table of instructions: what each mnemonic means, for all targets and encodings.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/wave/translate/lowering.hpp"

namespace wavecheck::wave {

class InstructionSet {
 public:
  using Lower = std::function<void(Lowering&)>;

  static const InstructionSet& instance();

  // `names` holds the spellings of one operation, with spaces between. A name that ends in '*'
  // stands for all that begin so.
  void add(std::string_view names, const Lower& lower);

  // Throws Unsupported.
  [[nodiscard]] Lowered lower(const Target& target, Variant variant,
                              const Operation& operation) const;

 private:
  InstructionSet();

  std::unordered_map<std::string, Lower> by_name_;
  std::vector<std::pair<std::string, Lower>> by_prefix_;
};

// The chapters, one file each in model/wave/instructions.
void add_program_control(InstructionSet& set);
void add_hardware_registers(InstructionSet& set);
void add_scalar_alu(InstructionSet& set);
void add_scalar_memory(InstructionSet& set);
void add_vector_bits(InstructionSet& set);
void add_vector_integer(InstructionSet& set);
void add_vector_integer16(InstructionSet& set);
void add_vector_float(InstructionSet& set);
void add_vector_half(InstructionSet& set);
void add_vector_division(InstructionSet& set);
void add_vector_transcendental(InstructionSet& set);
void add_vector_convert(InstructionSet& set);
void add_vector_small_floats(InstructionSet& set);
void add_vector_compare(InstructionSet& set);
void add_vector_dot(InstructionSet& set);
void add_cross_lane(InstructionSet& set);
void add_matrix(InstructionSet& set);
void add_flat_memory(InstructionSet& set);
void add_buffer_memory(InstructionSet& set);
void add_data_share(InstructionSet& set);

}  // namespace wavecheck::wave
