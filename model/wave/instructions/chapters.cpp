// The files of model/wave/instructions. No header lists them, so that adding one rebuilds no other.
#include "model/wave/instructions/chapters.hpp"

namespace wavecheck::wave {

void add_asynchronous_memory(InstructionSet& set);
void add_barriers(InstructionSet& set);
void add_buffer_memory(InstructionSet& set);
void add_cross_lane(InstructionSet& set);
void add_data_share(InstructionSet& set);
void add_dual_issue(InstructionSet& set);
void add_flat_memory(InstructionSet& set);
void add_hardware_registers(InstructionSet& set);
void add_matrix(InstructionSet& set);
void add_program_control(InstructionSet& set);
void add_scalar_alu(InstructionSet& set);
void add_scalar_float(InstructionSet& set);
void add_scalar_memory(InstructionSet& set);
void add_tensor_memory(InstructionSet& set);
void add_transposing_loads(InstructionSet& set);
void add_vector_bfloat(InstructionSet& set);
void add_vector_bits(InstructionSet& set);
void add_vector_compare(InstructionSet& set);
void add_vector_convert(InstructionSet& set);
void add_vector_division(InstructionSet& set);
void add_vector_dot(InstructionSet& set);
void add_vector_extremes(InstructionSet& set);
void add_vector_float(InstructionSet& set);
void add_vector_half(InstructionSet& set);
void add_vector_integer(InstructionSet& set);
void add_vector_integer16(InstructionSet& set);
void add_vector_lookup(InstructionSet& set);
void add_vector_small_floats(InstructionSet& set);
void add_vector_transcendental(InstructionSet& set);
void add_waits(InstructionSet& set);

namespace {

void add_chapters(InstructionSet& set) {
  add_asynchronous_memory(set);
  add_barriers(set);
  add_buffer_memory(set);
  add_cross_lane(set);
  add_data_share(set);
  add_dual_issue(set);
  add_flat_memory(set);
  add_hardware_registers(set);
  add_matrix(set);
  add_program_control(set);
  add_scalar_alu(set);
  add_scalar_float(set);
  add_scalar_memory(set);
  add_tensor_memory(set);
  add_transposing_loads(set);
  add_vector_bfloat(set);
  add_vector_bits(set);
  add_vector_compare(set);
  add_vector_convert(set);
  add_vector_division(set);
  add_vector_dot(set);
  add_vector_extremes(set);
  add_vector_float(set);
  add_vector_half(set);
  add_vector_integer(set);
  add_vector_integer16(set);
  add_vector_lookup(set);
  add_vector_small_floats(set);
  add_vector_transcendental(set);
  add_waits(set);
}

}  // namespace

const InstructionSet& instruction_set() {
  // Never destroyed: a program may launch kernels from its own static destructors.
  static const InstructionSet* const set = [] {
    auto* table = new InstructionSet;
    add_chapters(*table);
    return table;
  }();
  return *set;
}

}  // namespace wavecheck::wave
