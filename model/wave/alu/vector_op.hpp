// A vector instruction is the function of one lane, and traits for what that cannot express. Shared
// code applies EXEC, MODE, operand modifiers, SDWA, DPP and packing.
#pragma once

#include <string_view>

#include "model/wave/alu/rows.hpp"
#include "model/wave/lowering/instruction_set.hpp"

namespace wavecheck::wave {

class Dpp;

struct VectorTraits {
  Spread spread;
  std::string_view bound;       // if not empty, it is approximate within this bound
  bool accumulates = false;     // the last source is the destination
  bool keeps_half = false;      // a 16-bit result leaves the other half alone; others clear it
  bool own_rounding = false;    // MODE's rounding does not apply
  bool own_denormals = false;   // nor does its flushing of sources
  bool selects_number = false;  // outside IEEE mode, a signalling NaN counts as a quiet one
  bool swapped = false;         // a comparison that takes its operands the other way round,
  bool inverted = false;        // gives the opposite answer,
  bool writes_exec = false;     // or also puts it in EXEC
  bool uses_lane = false;       // the last source is the number of the lane
  bool in_range = false;        // an integer made from floats, which `clamp` cannot change
  bool rounds_source = false;   // such an integer is rounded as MODE says for the source
  bool sees_setting = false;    // its constants are a Setting
  VectorKind kind = VectorKind::plain;
  Constants constants{};
};

// For the few functions that depend on more of MODE, or on the target.
struct Setting {
  Mode mode;
  bool extremes_keep_bits;  // as in IsaFeatures

  WAVECHECK_INLINE explicit Setting(Constants constants)
      : mode{static_cast<u32>(constants.first)}, extremes_keep_bits(constants.second != 0) {}
};

struct VectorOp {
  Function function;
  VectorTraits traits;
  Function clamped;  // what an integer instruction does under `clamp`, if not the same
};

// One result for each lane: VOP1, VOP2, VOP3 and VOPC, with SDWA or DPP.
void lower_vector(Lowering& lowering, const VectorOp& op);
// The same function on both halves of a register, or on both registers of a pair: VOP3P.
void lower_packed(Lowering& lowering, const VectorOp& op);

// The parts of lower_vector, for instructions with operands of their own kind.
// Reads source `index`, which is `operand`, with all its modifiers but MODE's. The first source
// of an instruction that has a DPP form needs `dpp`.
Row vector_source(Lowering& lowering, const isa::Operand& operand, u32 index, Type type,
                  Dpp* dpp = nullptr);
// Whether the operand is an inline bf16 constant that is read from the half where the card puts it.
// `always_high` says that op_sel never takes its low half.
bool reads_high_constant(Lowering& lowering, const isa::Operand& operand, Type type,
                         bool always_high);
// The low or high register of a source of packed 32-bit math.
Row packed_dword(Lowering& lowering, const isa::Operand& operand, Type type, u32 high);
// Emits the function under MODE, with its output modifiers. Returns the row of the carry.
Row compute_under_mode(Lowering& lowering, Row dst, const VectorOp& op, Sources sources);

// `names` may hold both plain spellings and packed ones, which begin with "v_pk_".
void add_vector_op(InstructionSet& set, std::string_view names, const VectorOp& op);

}  // namespace wavecheck::wave
