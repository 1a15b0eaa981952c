#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/isa/kernel_descriptor.hpp"
#include "model/isa/kernel_info.hpp"
#include "model/runtime/dispatch/hidden_arguments.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::wave {
class Program;
}

namespace wavecheck::runtime {

using wave::Dim3;

class Module;

// A kernel of a loaded module. It lives until that is unloaded.
struct Kernel {
  isa::KernelInfo info;
  isa::KernelDescriptor descriptor;
  u64 descriptor_address = 0;
  std::string display_name;  // demangled
  bool register_ecc = true;  // see wave::PreparedLaunch
  Module* module = nullptr;
  wave::Program* program = nullptr;
  std::vector<HiddenSlot> hidden_slots;
  // For weak pointers, which then tell whether the kernel is still there.
  std::shared_ptr<const void> lifetime = std::make_shared<char>();
};

struct LaunchShape {
  enum class Unit { workgroups, work_items };

  Dim3 grid;
  Dim3 workgroup;
  u32 dynamic_lds_bytes = 0;
  Unit grid_unit = Unit::workgroups;
  bool cooperative = false;
  Dim3 cluster{};  // in workgroups; the kernel's metadata may ask for a size too
};

constexpr u32 kMaxWorkgroupSize = 1024;

}  // namespace wavecheck::runtime
