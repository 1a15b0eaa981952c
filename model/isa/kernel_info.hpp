// What a code object's metadata says about a kernel.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wavecheck::isa {

struct Argument {
  std::string kind;          // "by_value", "global_buffer", "hidden_block_count_x" and so on
  std::uint32_t offset = 0;  // in the kernel's argument segment
  std::uint32_t size = 0;
};

struct KernelInfo {
  std::string name;  // mangled
  std::string descriptor_symbol;
  std::uint64_t descriptor_offset = 0;  // from the start of the loaded code object
  std::vector<Argument> arguments;      // those in the source, in order
  std::vector<Argument> hidden_arguments;
  std::uint32_t kernarg_bytes = 0;
  std::uint32_t lds_bytes = 0;      // static
  std::uint32_t scratch_bytes = 0;  // for each lane, without a dynamic stack
  std::uint32_t max_workgroup_size = 0;
  std::optional<std::array<std::uint32_t, 3>> required_workgroup_size;
  std::array<std::uint32_t, 3> cluster_size{1, 1, 1};  // in workgroups
  std::uint32_t wave_size = 0;
  std::uint32_t sgprs = 0;
  std::uint32_t vgprs = 0;  // with the AGPRs
  bool dynamic_stack = false;
  bool uniform_workgroups = false;  // the code assumes that no workgroup is short

  // Where the last argument of the source ends.
  [[nodiscard]] std::uint32_t explicit_bytes() const {
    return arguments.empty() ? 0 : arguments.back().offset + arguments.back().size;
  }
};

}  // namespace wavecheck::isa
