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
  bool executable;             // the wave model runs its machine code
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
};

std::span<const Target> all_targets();

// Takes a processor ("gfx942") or a target id ("gfx942:xnack-"); null if it is none of ours.
const Target* find_target(std::string_view name);

// As find_target, but throws std::invalid_argument with the list of targets.
const Target& target_named(std::string_view name);

}  // namespace wavecheck
