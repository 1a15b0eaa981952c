// MODE, register indexing, the ids of the hardware and the clock.
#include "model/wave/alu/integers.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/state/context.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/translate/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

enum HardwareId : u32 { mode_id = 1, memory_bases_id = 15, placement_id = 4, chiplet_id = 20 };

// The text names the register and leaves out defaults, so the field is read from the encoding.
struct HardwareField {
  u32 id, offset, width;

  explicit HardwareField(const isa::Instruction& instruction)
      : id(instruction.bits & 63),
        offset(instruction.bits >> 6 & 31),
        width((instruction.bits >> 11 & 31) + 1) {}
};

// Workgroups are dealt to the chiplets in turn, and within one to its compute units.
struct Placement {
  u32 chiplet, unit;
};

Placement placement_of(const Wave& wave, const Target& target) {
  const Launch& launch = *wave.context->launch;
  const Dim3 grid = workgroups_of(launch);
  const Dim3 id = wave.id.workgroup;
  const u64 index = id.x + grid.x * (id.y + u64{grid.y} * id.z);
  return {static_cast<u32>(index % target.chiplets),
          static_cast<u32>(index % target.compute_units / target.chiplets)};
}

u32 hardware_register(const Wave& wave, u32 id, const Target& target) {
  if (id == mode_id) return wave.mode.bits;
  if (id == memory_bases_id) return kLdsAperture | kScratchAperture >> 16;
  const auto [chiplet, unit] = placement_of(wave, target);
  if (id == chiplet_id) return chiplet;
  const u32 engines = target.chiplets == 1 ? 8 : 4;
  const u32 simd = wave.id.wave % target.simds_per_compute_unit;
  return wave.id.wave / target.simds_per_compute_unit | simd << 4 | unit / engines << 8 |
         unit % engines << 13;
}

const Step* get_register(Wave& wave, const Step* step) {
  const HardwareField field(step->operation->instruction);
  wave.slots[step->dst] = bit_field(hardware_register(wave, field.id, step->payload<Target>()),
                                    field.offset, field.width);
  if (wave.shadow != nullptr) wave.shadow->slots[step->dst] = 0;
  return step + 1;
}

// Sets a field of MODE, and goes on in the variant of the code that the new MODE calls for.
const Step* set_mode(Wave& wave, const Step* step) {
  constexpr u32 kSkipsVectorInstructions = 1U << 28;
  const auto mask = static_cast<u32>(step->constant[1]);
  const u32 value = read_scalar<u32>(wave, step, 0) << std::countr_zero(mask);
  wave.mode.bits = (wave.mode.bits & ~mask) | (value & mask);
  if ((wave.mode.bits & kSkipsVectorInstructions) != 0)
    stop_wave(wave, step, WaveStopped::Cause::unsupported, "MODE.VSKIP is not modelled");
  const Operation& operation = *step->operation;
  const Step* next =
      wave.context->code_at(operation.address + operation.instruction.size, wave.mode);
  if (next == nullptr)
    stop_wave(wave, step, WaveStopped::Cause::bad_code, "execution would leave the code object");
  return next;
}

void emit_set_mode(Lowering& lowering, ScalarSource value, u32 mask) {
  lowering.emit({.run = set_mode, .src = {value.slot}, .constant = {value.constant, mask}});
  lowering.never_falls_through();
}

void lower_set_register(Lowering& lowering) {
  const HardwareField field(lowering.instruction());
  if (field.id != mode_id) not_modelled("writing " + lowering.operand(0).text);
  emit_set_mode(lowering, lowering.read_scalar(lowering.operand(1), Type::u32),
                static_cast<u32>(bit_mask<u64>(field.width, field.offset)));
}

void lower_get_register(Lowering& lowering) {
  const u32 id = HardwareField(lowering.instruction()).id;
  if (id == placement_id || (id == chiplet_id && lowering.target().chiplets > 1))
    lowering.approximate("workgroups are dealt to chiplets and compute units in turn");
  else if (id != mode_id && id != memory_bases_id)
    not_modelled("reading " + lowering.operand(1).text);
  lowering.emit({.run = get_register,
                 .dst = lowering.write_slots(lowering.operand(0), 1),
                 .data = &lowering.target()});
}

// M0 holds the index in bits 7:0, and the operands that it applies to in bits 15:12.
void set_index(Lowering& lowering) {
  static constexpr Function kIndex =
      scalar_function([](u32 index, u32 m0) { return (m0 & ~0xffU) | (index & 0xff); }, bitwise());
  compute_scalar(
      lowering, kIndex, lowering.write_slots(kM0, 1),
      std::array{lowering.read_scalar(lowering.operand(0), Type::u32), ScalarSource{kM0}});
}

void set_indexed_operands(Lowering& lowering, u64 operands) {
  static constexpr Function kOperands = scalar_function(
      [](u32 which, u32 m0) { return (m0 & ~0xf000U) | (which & 15) << 12; }, bitwise());
  compute_scalar(lowering, kOperands, lowering.write_slots(kM0, 1),
                 std::array{ScalarSource{.constant = operands}, ScalarSource{kM0}});
}

// Time passes when it is read, so that a loop which waits for the clock ends.
const Step* read_clock(Wave& wave, const Step* step) {
  constexpr u64 kTicksPerReading = 1000;
  wave.set_scalar<u64>(step->dst, wave.context->counters->clock += kTicksPerReading);
  if (wave.shadow != nullptr) wave.shadow->set_scalar_bits(step->dst, 2, 0);
  return step + 1;
}

}  // namespace

void add_hardware_registers(InstructionSet& set) {
  set.add("s_getreg_b32", lower_get_register);
  set.add("s_setreg_b32 s_setreg_imm32_b32", lower_set_register);
  set.add("s_set_gpr_idx_on", [](Lowering& lowering) {
    set_index(lowering);
    set_indexed_operands(lowering, lowering.instruction().bits >> 8);
    emit_set_mode(lowering, {.constant = 1}, Mode::kIndexing);
  });
  set.add("s_set_gpr_idx_off",
          [](Lowering& lowering) { emit_set_mode(lowering, {}, Mode::kIndexing); });
  set.add("s_set_gpr_idx_idx", set_index);
  set.add("s_set_gpr_idx_mode",
          [](Lowering& lowering) { set_indexed_operands(lowering, lowering.instruction().bits); });
  set.add("s_memtime s_memrealtime", [](Lowering& lowering) {
    lowering.approximate("the clock rises, but does not measure time");
    lowering.emit({.run = read_clock, .dst = lowering.write_slots(lowering.operand(0), 2)});
  });
}

}  // namespace wavecheck::wave
