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
  set.add_chapter(Unit::memory, add_asynchronous_memory);
  set.add_chapter(Unit::scalar, add_barriers);
  set.add_chapter(Unit::memory, add_buffer_memory);
  set.add_chapter(Unit::vector, add_cross_lane);
  set.add_chapter(Unit::lds, add_data_share);
  set.add_chapter(Unit::vector, add_dual_issue);
  set.add_chapter(Unit::memory, add_flat_memory);
  set.add_chapter(Unit::scalar, add_hardware_registers);
  set.add_chapter(Unit::matrix, add_matrix);
  set.add_chapter(Unit::scalar, add_program_control);
  set.add_chapter(Unit::scalar, add_scalar_alu);
  set.add_chapter(Unit::scalar, add_scalar_float);
  set.add_chapter(Unit::scalar, add_scalar_memory);
  set.add_chapter(Unit::memory, add_tensor_memory);
  set.add_chapter(Unit::memory, add_transposing_loads);
  set.add_chapter(Unit::vector, add_vector_bfloat);
  set.add_chapter(Unit::vector, add_vector_bits);
  set.add_chapter(Unit::vector, add_vector_compare);
  set.add_chapter(Unit::vector, add_vector_convert);
  set.add_chapter(Unit::vector, add_vector_division);
  set.add_chapter(Unit::vector, add_vector_dot);
  set.add_chapter(Unit::vector, add_vector_extremes);
  set.add_chapter(Unit::vector, add_vector_float);
  set.add_chapter(Unit::vector, add_vector_half);
  set.add_chapter(Unit::vector, add_vector_integer);
  set.add_chapter(Unit::vector, add_vector_integer16);
  set.add_chapter(Unit::vector, add_vector_lookup);
  set.add_chapter(Unit::vector, add_vector_small_floats);
  set.add_chapter(Unit::vector, add_vector_transcendental);
  set.add_chapter(Unit::scalar, add_waits);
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
