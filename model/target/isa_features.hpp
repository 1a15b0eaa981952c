// What differs between the instruction sets of the targets. A name in quotes is LLVM's subtarget
// feature for the same fact; properties/target compares the two.
//
// No field has a default: each generation in generations/ must state them all.
#pragma once

#include <cstdint>
#include <string_view>

namespace wavecheck {

// Only for tables that list every generation, in a switch without `default`. Other code asks for
// a feature.
enum class Generation { gcn5, cdna1, cdna2, cdna3, cdna4, rdna2, rdna3, rdna4, gfx1250 };

// Which 8-bit floats a plain "fp8" and "bf8" mean.
enum class Fp8Kind { none, fnuz, ocp };

// The layout of a buffer resource's four dwords, named for how it chooses its range check.
enum class BufferLayout {
  check_by_instruction,
  check_by_field,   // OOB_SELECT
  one_swizzle_bit,  // the same, but swizzled elements are always dwords
  scaled_stride,    // OOB_SELECT and STRIDE_SCALE; the scalar offset is swizzled too
  wide_records,     // "45-bit-num-records-buffer-resource"
};

// How v_dot2 and v_dot4 add floats.
enum class DotRounding {
  once,              // not measured: the exact sum is rounded
  once_flushing,     // the same, with subnormal sources as zeros
  like_matrix_cores  // as one step of MatrixCores::summation
};

// The numbers that s_getreg and s_setreg take, or 0 where there is no such register.
struct HardwareRegisters {
  std::uint8_t mode;
  std::uint8_t status;              // only where it holds no SCC
  std::uint8_t place_in_engine;     // HW_ID: the SIMD, compute unit and shader engine
  std::uint8_t place_in_processor;  // HW_ID1: the same by work-group processors
  std::uint8_t chiplet;
  std::uint8_t memory_bases;
  std::uint8_t flat_scratch_low, flat_scratch_high;  // only where a kernel must set them itself
  std::uint8_t scheduling;
  std::uint8_t cluster;
  std::uint8_t clock_low, clock_high;
};

struct MatrixCores {
  // Where the elements of the operands lie: see model/layout/matrix.
  enum class Fragments {
    none,  // there are no matrix instructions
    mfma,
    wmma_copied,  // each 16 lanes hold all of A and B, and a 16-bit result takes a whole register
    wmma_split,   // the lanes share A and B
    wmma_wide,    // they share them in runs of 128 bits
  };
  // How float products are summed and rounded: see model/wave/matrix/arithmetic.hpp.
  enum class Summation { none, exact, flushing, aligned, complement, floored, wide };

  Fragments fragments;
  Summation summation;
  std::string_view summation_doubt;  // why its bits may not be the card's; empty if captured
  std::string_view fragments_doubt;  // the same for the layouts; empty if AMD has tables
  std::string_view sparse_doubt;     // the same for the sparse instructions, in either respect
  bool negates_f64;                  // `neg` applies to the sources of an f64 MFMA
  bool blgp_on_any_shape;            // not only with f32 or with several blocks
  // The time of an MFMA, on which its hazards depend. A pass is four cycles.
  bool f32_pipeline;         // f32 has a pipeline of its own
  bool double_rate;          // one block of narrow elements takes half the passes
  std::uint8_t f64_passes;   // of a 16x16 product
  std::uint8_t extra_delay;  // wait states that a narrow result takes beyond gfx942's

  [[nodiscard]] constexpr bool is_mfma() const { return fragments == Fragments::mfma; }
};

// The dependencies that the hardware does not check. model/check/waits has the rules.
struct Hazards {
  enum class Evidence : std::uint8_t { none, suspected, measured };

  // Those of gfx9, which count wait states.
  bool need_wait_states;    // not "no-data-dep-hazard". Otherwise this group does not apply
  bool in_forwarding;       // after a transcendental, a partial result, or a write of an SGPR
  bool in_accumulators;     // a result reaches the next MFMA's C one wait state later
  bool in_dot_products;     // their results are not forwarded to other instructions
  bool in_separate_agprs;   // only MFMA and v_accvgpr reach the AGPRs, with rules of their own
  std::uint8_t wide_store;  // wait states before the data of a store of over 8 bytes may change
  Evidence wide_store_with_offset;  // that one with an SGPR for its offset needs a wait state too

  // Those of later targets, which count vector instructions or need s_wait_alu.
  bool atomic_before_denormal_mode;  // a float atomic may see the mode that is set after it
  bool exec_before_permlane;         // "vcmpx-permlane-hazard"
  bool transcendental_use;           // "valu-trans-use-hazard"
  bool in_wave64;                    // forwarding across a write of EXEC, and rewritten masks
  bool rewritten_sgprs;              // an SGPR that a vector instruction has read may stay stale
  bool in_coexecution;  // WMMA and transcendentals run beside later instructions, unchecked
  bool in_wave_state;   // around MODE, STATUS, the scratch base and asynchronous operations
  bool in_replay;       // a page fault makes memory instructions run again: "wait-xcnt"

  // On gfx90a, a 64-bit MFMA hides the result before it from the memory instruction after it.
  bool across_double_matrix;
};

struct IsaFeatures {
  Generation generation;
  std::string_view generic_processor;  // whose code it runs too; may be empty

  // Waves and their registers.
  std::uint32_t wave_size;  // what compilers choose. A kernel's own is in its descriptor
  bool has_both_wave_sizes;
  bool permutes_within_halves;       // ds_permute and ds_bpermute reach only their own 32 lanes
  bool workgroup_processors;         // a workgroup may span two compute units
  std::uint32_t vgpr_banks;          // of 256 registers: "1024-addressable-vgprs"
  std::uint32_t sgprs_per_simd;      // 0 if each wave has its own, so that none limit occupancy
  std::uint32_t wave_scratch_bytes;  // the most that COMPUTE_TMPRING_SIZE can give one wave
  bool sram_ecc;                     // "sramecc-support"
  HardwareRegisters hardware_registers;

  // What a wave starts with.
  bool architected_scratch;  // no scratch descriptor or offset: "architected-flat-scratch"
  bool architected_sgprs;    // "architected-sgprs"
  bool packed_ids;           // the work-item's x, y and z share v0: "packed-tid"
  std::uint32_t preload_header_bytes;  // code that a launch with preloaded arguments skips

  // Arithmetic.
  bool true16;                // "true16": operands name the halves of registers
  bool clears_high_half;      // most 16-bit results clear the rest of their register
  bool ieee_mode_bit;         // MODE has IEEE and DX10_CLAMP
  bool integer_modifiers;     // VOP3's `neg` and `abs` act on integers too
  bool extremes_keep_bits;    // min and max keep the first of two NaNs; med3 tells -0 from +0
  bool dpp_on_shifted_value;  // of a reversed shift; otherwise DPP moves the amount
  bool packed_fmac_repeats_constants;  // an inline constant fills both halves
  bool packed_scalars_are_single;      // packed f32 math reads one SGPR, not a pair
  bool bf16_constants_are_high;        // an inline constant lies in the high half
  Fp8Kind fp8;
  bool fp8_byte_sel;  // conversions choose their byte by `byte_sel`, not by `op_sel`
  bool fp8_e5m3;      // `clamp` turns an fp8 conversion into one of E5M3: "fp8e5m3-insts"
  DotRounding dot_rounding;
  MatrixCores matrix_cores;

  // Memory instructions.
  BufferLayout buffer_layout;
  bool lane_offsets_have_sign;  // those that are added to a scalar base address
  bool global_scratch;          // "globally-addressable-scratch"
  bool loads_to_lds;            // ordinary loads can fill LDS: "vmem-to-lds-load-insts"
  bool dlc_bypasses_l1;         // and glc only L0, so a load needs both to reach L2
  bool tensor_data_mover;
  bool split_barriers;  // s_barrier_signal and s_barrier_wait

  Hazards hazards;
};

}  // namespace wavecheck
