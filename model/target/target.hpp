// One row of facts for each target. Other code asks for a fact, never for a target's name.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavecheck {

enum class Generation { cdna2, cdna3, cdna4, rdna3, rdna4, gfx1250 };

// Which 8-bit floats a plain "fp8" and "bf8" mean.
enum class Fp8Kind { none, fnuz, ocp };

struct Target {
  std::string_view name;
  Generation generation;
  std::uint32_t major, minor;  // as in hipDeviceProp_t
  std::uint32_t wave_size;
  std::uint32_t lds_bytes;  // the most that one workgroup can have
  std::uint32_t lds_banks;
  std::uint32_t compute_units;
  std::uint32_t chiplets;
  std::uint32_t simds_per_compute_unit;
  std::uint32_t waves_per_simd;
  std::uint32_t vector_registers_per_simd;  // for each lane, VGPRs and AGPRs together
  std::uint64_t memory_bytes;
  Fp8Kind fp8;
  bool architected_scratch;            // no scratch descriptor or wave offset arrives in SGPRs
  bool atomic_denormals;               // an atomic float add in global memory keeps denormals
  std::uint32_t preload_header_bytes;  // code that a launch with preloaded arguments skips

  // Each lane's, in banks of 256.
  [[nodiscard]] constexpr std::uint32_t vgprs() const { return is_gfx1250() ? 1024 : 256; }
  // The card corrects register errors, and so cannot write half of one from memory.
  [[nodiscard]] constexpr bool register_ecc() const { return major == 9 || is_gfx1250(); }
  // Every 16-bit result leaves the other half of its register alone.
  [[nodiscard]] constexpr bool keeps_halves() const { return major > 9; }
  // MODE chooses how NaNs are clamped, and whether output modifiers apply.
  [[nodiscard]] constexpr bool has_ieee_mode() const { return major < 12; }
  // The workgroup's id arrives in trap temporaries, not after the user SGPRs.
  [[nodiscard]] constexpr bool ids_in_trap_temporaries() const { return major >= 12; }
  // What a lane adds to a scalar base address has a sign.
  [[nodiscard]] constexpr bool signed_lane_offsets() const { return is_gfx1250(); }
  // A flat address of scratch holds the number of its lane.
  [[nodiscard]] constexpr bool lane_in_scratch_address() const { return is_gfx1250(); }
  // Packed 32-bit math reads one dword of a scalar operand, for both halves.
  [[nodiscard]] constexpr bool packed_math_repeats_scalars() const { return is_gfx1250(); }

 private:
  [[nodiscard]] constexpr bool is_gfx1250() const { return generation == Generation::gfx1250; }
};

std::span<const Target> all_targets();

// Takes a processor ("gfx942") or a target id ("gfx942:xnack-"); null if it is none of ours.
const Target* find_target(std::string_view name);

// As find_target, but throws std::invalid_argument with the list of targets.
const Target& target_named(std::string_view name);

}  // namespace wavecheck
