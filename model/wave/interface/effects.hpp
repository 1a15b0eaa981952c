// What an instruction does, beyond computing values. Lowering records it on each Operation.
// Checkers and the scheduler ask this, and never read meaning out of a mnemonic or a modifier.
#pragma once

#include "model/isa/instruction.hpp"
#include "model/wave/interface/memory_effect.hpp"

namespace wavecheck::wave {

struct Transpose;

// Which 16-bit halves of its registers an instruction uses.
enum class Halves : u8 { low = 1, high = 2, both = 3 };

struct RegisterRange {
  isa::Operand::Kind file;  // vgpr, agpr or scalar
  u16 first;
  u16 count;
  Halves halves = Halves::both;

  bool operator==(const RegisterRange&) const = default;
};

// Empty if the operand is no register.
inline RegisterRange range_of(const isa::Operand& operand) {
  return {operand.kind, operand.index, operand.count};
}

// The part of the compute unit that runs it. `memory` is the vector memory unit.
enum class Unit : u8 { scalar, vector, matrix, memory, lds };

enum class Control : u8 {
  none,
  branch,
  conditional_branch,
  call,  // direct, or to a computed address
  jump,  // to a computed address, as a return is
  end,   // of the wave
};

enum class Trap : u8 {
  none,
  aborts,               // the launch, as a failed assert does
  failed_bounds_check,  // the mark of <wavecheck/bounds_checks.h>; the model goes on after it
};

enum class BarrierUse : u8 {
  none,
  waits_for_workgroup,  // a whole s_barrier signals too
  waits_for_named,
  waits_for_cluster,
  waits_for_grid,
  arrives_in_lds,     // an atomic on a barrier in LDS
  signals_workgroup,  // and does nothing else
  other,              // signals, sets up, joins, leaves or reads one
};

// What a scalar instruction makes of masks that are as wide as the wave: a, a | b, a ^ b or a & ~b.
enum class MaskLogic : u8 { other, copy, either, differ, first_only };

// How values move between lanes.
enum class LaneCrossing : u8 {
  none,
  among_active,     // only lanes in EXEC give and take
  read_first_lane,  // into an SGPR
  // These may reach lanes outside EXEC.
  read_lane,
  write_lane,
  dpp,
  permute,
};

// Sums and products give another result if they are applied twice, unlike a maximum or a mask.
// Those of floats also depend on their order.
enum class Accumulation : u8 { none, of_integers, of_floats };

// Each lane takes one of two sources, by its bit of a mask. A constant source is an empty range.
struct Select {
  RegisterRange result, if_clear, if_set, mask;
};

// The vector instructions that have hazards of their own.
enum class VectorKind : u8 {
  plain,
  transcendental,
  dot,
  double_fma,
  division_fma,
  permlane,
  nop,
  lookup
};

// For 64-bit floats, for 32-bit ones if the target has MatrixCores::f32_pipeline, and for the rest.
enum class MatrixPipeline : u8 { dgemm, sgemm, xdl };

// What s_wait_alu or s_wait_xcnt leaves unfinished: so many instructions of each sort at most.
struct AluWait {
  static constexpr u8 kAnyNumber = MemoryEffect::kAnyNumber;

  u8 vector_results = kAnyNumber;  // va_vdst: vector instructions
  u8 vector_sgprs = kAnyNumber;    // va_sdst: those that write an SGPR
  u8 vector_vcc = kAnyNumber;      // va_vcc: those that write VCC
  u8 scalar_sgprs = kAnyNumber;    // sa_sdst: scalar instructions that write an SGPR
  u8 memory_sources = kAnyNumber;  // vm_vsrc: memory instructions that have yet to read VGPRs
  u8 translations = kAnyNumber;    // xcnt: those whose addresses are yet to be translated
};

struct Effects {
  // By s_getreg or s_setreg.
  struct HardwareRegisterUse {
    // The last two by s_denorm_mode and s_set_vgpr_msb.
    enum class Kind : u8 { none, reads, writes, sets_denormals, sets_banks };

    Kind kind = Kind::none;
    u8 id = 0;
    u32 mask = 0;      // the bits of the register that it uses
    u32 constant = 0;  // what it writes to them, in place, unless it reads that from an SGPR
    bool picks_variant = false;  // it writes MODE from an SGPR, and goes on in the code for that
  };

  Unit unit = Unit::scalar;
  MemoryEffect memory;
  Control control = Control::none;
  Trap trap = Trap::none;
  BarrierUse barrier = BarrierUse::none;
  LaneCrossing crossing = LaneCrossing::none;
  u8 address_reads =
      0;  // of an access: its address comes from so many of the first Operation::reads
  bool reads_pc = false;       // it writes the address of the next instruction to two SGPRs
  bool restores_exec = false;  // it ors a saved mask into EXEC, as at the end of an `if`
  bool saves_exec = false;     // it updates EXEC, and its result is the mask that EXEC had
  MaskLogic mask_logic = MaskLogic::other;

  Accumulation accumulation = Accumulation::none;
  std::array<Select, 2> selects{};  // for each part of a dual issue; one without a result is none

  // The rest is about timing.
  u8 wait_states = 1;  // that it puts between its neighbours
  VectorKind vector_kind = VectorKind::plain;
  bool moves_result = false;    // SDWA or op_sel puts the result into a part of its register
  bool reads_m0_early = false;  // as an address, an index or a message, when it is issued
  HardwareRegisterUse hardware_register;
  MatrixPipeline pipeline = MatrixPipeline::xdl;
  u8 passes = 0;              // of an MFMA, four cycles each
  u8 overlap = 0;             // of a WMMA: how many later vector instructions may run beside it
  bool is_scaled = false;     // a matrix product with block scales, which is issued as two
  bool is_dual = false;       // VOPD
  u8 reads_scratch_base = 0;  // bit 0 for its low word, bit 1 for the high one
  AluWait alu_wait;

  // Those of Operation::reads that play a special part. Empty ranges stand for none.
  std::array<RegisterRange, 4> factors{};  // of a matrix or dot product: A, B, scales, index
  RegisterRange accumulator{};             // a matrix product's C
  RegisterRange lane_select{};             // the SGPR that names a lane
  RegisterRange lane_mask{};               // a bit for each lane: a condition or a carry
  std::array<RegisterRange, 2> stored{};   // the data of a store, for each of its accesses

  const Transpose* transpose = nullptr;  // how a transposing load deals out what it has read

  // Whether what runs next may be studied only once a wave gets there.
  [[nodiscard]] bool leads_to_unknown_code() const {
    return control == Control::call || control == Control::jump || hardware_register.picks_variant;
  }
  [[nodiscard]] bool ignores_exec() const {
    return unit == Unit::matrix || crossing >= LaneCrossing::read_lane;
  }
};

}  // namespace wavecheck::wave
