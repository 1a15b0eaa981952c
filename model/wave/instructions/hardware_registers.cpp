// MODE, register indexing, the ids of the hardware and the clock.
#include "model/wave/access/declare.hpp"
#include "model/wave/alu/integers.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/interface/cluster.hpp"
#include "model/wave/lowering/instruction_set.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/vector_skip.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

using Use = Effects::HardwareRegisterUse;

enum class Register {
  unknown,
  mode,
  status,
  flat_scratch,
  memory_bases,
  place_in_engine,
  place_in_processor,
  chiplet,
  cluster,
  scheduling,
  clock_low,
  clock_high
};

Register register_numbered(u32 id, const Target& target) {
  const HardwareRegisters& ids = target.hardware_registers;
  const std::array<std::pair<u32, Register>, 12> meanings{
      {{ids.mode, Register::mode},
       {ids.status, Register::status},
       {ids.flat_scratch_low, Register::flat_scratch},
       {ids.flat_scratch_high, Register::flat_scratch},
       {ids.place_in_engine, Register::place_in_engine},
       {ids.place_in_processor, Register::place_in_processor},
       {ids.chiplet, Register::chiplet},
       {ids.memory_bases, Register::memory_bases},
       {ids.scheduling, Register::scheduling},
       {ids.cluster, Register::cluster},
       {ids.clock_low, Register::clock_low},
       {ids.clock_high, Register::clock_high}}};
  for (const auto& [number, meaning] : meanings)
    if (number == id && number != 0) return meaning;
  return Register::unknown;
}

// The text names the register and leaves out defaults, so the field is read from the encoding.
struct HardwareField {
  u32 id, offset, width;

  explicit HardwareField(const isa::Instruction& instruction)
      : id(instruction.bits & 63),
        offset(instruction.bits >> 6 & 31),
        width((instruction.bits >> 11 & 31) + 1) {}

  [[nodiscard]] u32 mask() const { return static_cast<u32>(bit_mask<u64>(width, offset)); }
};

// Workgroups are dealt to the chiplets in turn, and within one to its compute units.
struct Placement {
  u32 chiplet, unit;
};

Placement placement_of(const Wave& wave, const Target& target) {
  const PreparedLaunch& launch = *wave.worker->launch;
  const Dim3 grid = workgroups_of(launch);
  const Dim3 id = wave.id.workgroup;
  const u64 index = id.x + grid.x * (id.y + u64{grid.y} * id.z);
  return {static_cast<u32>(index % target.chiplets),
          static_cast<u32>(index % target.compute_units / target.chiplets)};
}

u32 placement_register(const Wave& wave, Register which, const Target& target) {
  const u32 unit = placement_of(wave, target).unit;
  const u32 simd = wave.id.wave % target.simds_per_compute_unit;
  const u32 slot = wave.id.wave / target.simds_per_compute_unit;
  if (which == Register::place_in_engine) {
    const u32 engines = target.chiplets == 1 ? 8 : 4;
    return slot | simd << 4 | unit / engines << 8 | unit % engines << 13;
  }
  // Two units make a processor, four of those an array, and two arrays an engine.
  return slot | (simd | unit % 2 << 1) << 8 | unit / 2 % 4 << 10 | unit / 8 % 2 << 16 |
         unit / 16 << 18;
}

// Time passes when it is read, so that a loop which waits for the clock ends.
u64 tick(const Wave& wave) {
  constexpr u64 kTicksPerReading = 1000;
  return wave.worker->counters->clock += kTicksPerReading;
}

u32 status_register(const Wave& wave) {
  constexpr u32 kExecIsZero = 1U << 9, kVccIsZero = 1U << 10, kInWorkgroup = 1U << 11,
                kValid = 1U << 16, kWave64 = 1U << 29;
  return kValid | (wave.exec() == 0 ? kExecIsZero : 0) | (wave.mask(kVcc) == 0 ? kVccIsZero : 0) |
         (wave.worker->launch->workgroup_size.volume() > wave.lane_count ? kInWorkgroup : 0) |
         (wave.lane_count == 64 ? kWave64 : 0);
}

// IB_STS2: which of a shader engine's 15 clusters holds the wave, or 0, and the workgroup's rank.
u32 cluster_register(const Wave& wave) {
  if (!has_clusters(*wave.worker->launch)) return 0;
  const ClusterPlace place = place_in_cluster(*wave.worker->launch, wave.id.workgroup);
  return static_cast<u32>(1 + place.number % kClustersPerEngine) << 6 | place.rank << 21;
}

u32 changing_register(const Wave& wave, Register which, const Target& target) {
  if (which == Register::status) return status_register(wave);
  if (which == Register::place_in_engine || which == Register::place_in_processor)
    return placement_register(wave, which, target);
  if (which == Register::cluster) return cluster_register(wave);
  if (which == Register::chiplet) return placement_of(wave, target).chiplet;
  return static_cast<u32>(which == Register::clock_high ? tick(wave) >> 32 : tick(wave));
}

const Step* get_register(Wave& wave, const Step* step) {
  const HardwareField field(step->operation->instruction);
  const auto which = static_cast<Register>(step->constant[0]);
  wave.slots[step->dst] =
      bit_field(changing_register(wave, which, step->payload<Target>()), field.offset, field.width);
  if (wave.shadow != nullptr) wave.shadow->slots[step->dst] = 0;
  return step + 1;
}

constexpr std::string_view kClockBound = "the clock rises, but does not measure time";

void lower_get_register(Lowering& lowering) {
  const HardwareField field(lowering.instruction());
  lowering.effects().hardware_register = {Use::Kind::reads, static_cast<u8>(field.id),
                                          field.mask()};
  const Register which = register_numbered(field.id, lowering.target());
  const Slot dst = lowering.write_slots(lowering.operand(0), 1);
  const auto constant = [&](u32 value) {
    move_scalar(lowering, dst, {.constant = bit_field(value, field.offset, field.width)}, 1);
  };
  switch (which) {
    case Register::mode: return constant(lowering.mode().bits);
    case Register::memory_bases: return constant(kLdsAperture | kScratchAperture >> 16);
    case Register::cluster: break;
    case Register::status:
      lowering.approximate("STATUS shows no traps, and no state of the hardware beyond the wave");
      break;
    case Register::unknown:
    case Register::flat_scratch:
    case Register::scheduling: not_modelled("reading " + lowering.operand(1).text);
    case Register::place_in_engine:
    case Register::place_in_processor:
    case Register::chiplet:
      lowering.approximate("workgroups are dealt to chiplets and compute units in turn");
      break;
    case Register::clock_low:
    case Register::clock_high: lowering.approximate(kClockBound);
  }
  lowering.emit({.run = get_register,
                 .dst = dst,
                 .constant = {static_cast<u64>(which)},
                 .data = &lowering.target()});
}

struct ModeChange {
  Mode before;
  u32 mask;

  [[nodiscard]] Mode after(u32 value) const {
    return {(before.bits & ~mask) | (value << std::countr_zero(mask) & mask)};
  }
};

// Goes on in the variant of the code that the new MODE calls for.
const Step* set_mode(Wave& wave, const Step* step) {
  const Mode mode = std::bit_cast<ModeChange>(step->constant[0]).after(wave.slots[step->src[0]]);
  if (skips_vector_instructions(mode))
    stop_wave(wave, step, WaveStopped::Cause::unsupported,
              "writing MODE with VSKIP on is not modelled");
  const Step* next = wave.worker->code_at(step->constant[1], mode);
  if (next == nullptr)
    stop_wave(wave, step, WaveStopped::Cause::bad_code, "execution would leave the code object");
  return next;
}

// A constant change needs no step: the translator follows it.
void emit_set_mode(Lowering& lowering, ScalarSource value, u32 mask) {
  const ModeChange change{lowering.mode(), mask};
  if (value.slot == kZeroSlots) {
    const Mode mode = change.after(static_cast<u32>(value.constant));
    if (skips_vector_instructions(mode)) not_modelled("writing MODE with VSKIP on");
    return lowering.go_on_under(mode);
  }
  lowering.may_stop_at(
      "the new MODE has VSKIP on, or a later instruction is not modelled under it");
  lowering.effects().hardware_register.picks_variant = true;
  lowering.emit({.run = set_mode,
                 .src = {value.slot},
                 .constant = {std::bit_cast<u64>(change), lowering.next_address()}});
  lowering.never_falls_through();
}

void lower_set_register(Lowering& lowering) {
  const HardwareField field(lowering.instruction());
  const Register which = register_numbered(field.id, lowering.target());
  const ScalarSource value = lowering.read_scalar(lowering.operand(1), Type::u32);
  lowering.effects().hardware_register = {
      Use::Kind::writes, static_cast<u8>(field.id), field.mask(),
      static_cast<u32>(value.constant << field.offset) & field.mask()};
  if (which == Register::mode) return emit_set_mode(lowering, value, field.mask());
  // Each wave sees its scratch at address 0, wherever the kernel says that it lies.
  if (which == Register::flat_scratch) return;
  if (which != Register::scheduling) not_modelled("writing " + lowering.operand(0).text);
  if (value.slot != kZeroSlots)
    lowering.approximate("a scheduling mode from an SGPR is checked as if it were the normal one");
}

InstructionSet::Lower mode_field(u32 mask) {
  return [mask](Lowering& lowering) {
    emit_set_mode(lowering, {.constant = lowering.instruction().bits & 0xffff}, mask);
  };
}

// The instruction has the destination's bank last, and MODE has it first.
void lower_set_banks(Lowering& lowering) {
  const auto banks = static_cast<u8>(lowering.instruction().bits);
  lowering.effects().hardware_register.kind = Use::Kind::sets_banks;
  lowering.effects().alu_wait.translations = 0;  // a replay needs the banks that the access had
  emit_set_mode(lowering, {.constant = std::rotl(banks, 2)}, Mode::kVgprBanks);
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

const Step* read_clock(Wave& wave, const Step* step) {
  wave.set_scalar(step->dst, tick(wave));
  if (wave.shadow != nullptr) wave.shadow->set_scalar_bits(step->dst, 2, 0);
  return step + 1;
}

void lower_read_clock(Lowering& lowering) {
  lowering.approximate(kClockBound);
  const Slot now = lowering.temporary_slots();
  const u32 dwords = lowering.instruction().mnemonic.ends_with("b32") ? 1 : 2;
  lowering.emit({.run = read_clock, .dst = now});
  move_scalar(lowering, lowering.write_slots(lowering.operand(0), dwords), {now}, dwords);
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
  set.add("s_round_mode", mode_field(0x0f));
  set.add("s_denorm_mode", [](Lowering& lowering) {
    lowering.effects().hardware_register.kind = Use::Kind::sets_denormals;
    mode_field(0xf0)(lowering);
  });
  set.add("s_set_vgpr_msb", lower_set_banks);
  set.add("s_get_shader_cycles_u64", lower_read_clock);
  set.add("s_memtime s_memrealtime", [](Lowering& lowering) {
    declare_counted(lowering, WaitQueue::scalar);
    lower_read_clock(lowering);
  });
  set.add("s_sendmsg_rtn_b32 s_sendmsg_rtn_b64", [](Lowering& lowering) {
    declare_counted(lowering, WaitQueue::message);
    const std::string& message = lowering.operand(1).text;
    if (message == "sendmsg(MSG_RTN_GET_REALTIME)") return lower_read_clock(lowering);
    // gfx1100's trap asks for its queue's doorbell, and there is one queue.
    const isa::Operand& dst = lowering.operand(0);
    if (message != "sendmsg(MSG_RTN_GET_DOORBELL)" || dst.count != 1) not_modelled("this message");
    move_scalar(lowering, lowering.write_slots(dst, 1), {}, 1);
  });
}

}  // namespace wavecheck::wave
