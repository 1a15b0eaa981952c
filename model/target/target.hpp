// A target is a product's sizes, the features of its instruction set, and a memory model. Other
// code asks for one of these facts, never for a target's name, generation or version.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/target/isa_features.hpp"
#include "model/target/memory_model.hpp"

namespace wavecheck {

struct ProductSizes {
  std::string_view name;
  std::uint32_t major, minor;  // only to report, as in hipDeviceProp_t
  std::uint32_t lds_bytes;     // the most that one workgroup can have
  std::uint32_t lds_banks;
  std::uint32_t compute_units;
  std::uint32_t chiplets;
  std::uint32_t simds_per_compute_unit;
  std::uint32_t waves_per_simd;
  std::uint32_t vector_registers_per_simd;  // for each lane, VGPRs and AGPRs together
  std::uint64_t memory_bytes;
  bool integrated;              // an APU, whose memory is a share of the host's
  std::uint16_t pci_device_id;  // libraries choose kernels by it; 0 if there is no product yet
  std::string_view product;     // whose sizes these are
};

struct Target : ProductSizes, IsaFeatures, MemoryModel {
  // How many each lane can address.
  [[nodiscard]] constexpr std::uint32_t vgprs() const { return 256 * vgpr_banks; }
  // The card corrects register errors, and so cannot write half of one from memory.
  [[nodiscard]] constexpr bool register_ecc() const { return sram_ecc; }
  // Every 16-bit result leaves the other half of its register alone.
  [[nodiscard]] constexpr bool keeps_halves() const { return !clears_high_half; }
  // MODE chooses how NaNs are clamped, and whether output modifiers apply.
  [[nodiscard]] constexpr bool has_ieee_mode() const { return ieee_mode_bit; }
  // The workgroup's id arrives in trap temporaries, not after the user SGPRs.
  [[nodiscard]] constexpr bool ids_in_trap_temporaries() const { return architected_sgprs; }
  // What a lane adds to a scalar base address has a sign.
  [[nodiscard]] constexpr bool signed_lane_offsets() const { return lane_offsets_have_sign; }
  // A flat address of scratch holds the number of its lane.
  [[nodiscard]] constexpr bool lane_in_scratch_address() const { return global_scratch; }
  // Packed 32-bit math reads one dword of a scalar operand, for both halves.
  [[nodiscard]] constexpr bool packed_math_repeats_scalars() const {
    return packed_scalars_are_single;
  }
};

// A program with code for several runs on the first of them, unless it has code for gfx942.
std::span<const Target> all_targets();

// The first of all_targets(): one for each Generation. Whatever costs time for each target takes
// these by default.
std::span<const Target> representative_targets();

// Takes a processor ("gfx942") or a target id ("gfx942:xnack-"); null if it is none of ours. A
// generic processor ("gfx11-generic") stands for the first target that runs its code.
const Target* find_target(std::string_view name);

// As find_target, but throws std::invalid_argument with unknown_target_advice().
const Target& target_named(std::string_view name);

// "the nearest is gfx1151; the targets are gfx906 gfx908 ...", for a name that is none of ours.
std::string unknown_target_advice(std::string_view name);

}  // namespace wavecheck
