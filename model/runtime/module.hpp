#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/isa/code_object.hpp"
#include "model/runtime/device.hpp"
#include "model/runtime/locator.hpp"
#include "model/wave/state/program.hpp"

namespace wavecheck::runtime {

// One code object in the device's memory. Its tables are read when they are first asked for.
class LoadedCode {
 public:
  LoadedCode(const Target& target, memory::AddressSpace& memory, std::span<const std::byte> file,
             const std::string& name, u64 address);
  ~LoadedCode();

  [[nodiscard]] const isa::CodeObject& code() const { return code_; }
  [[nodiscard]] bool holds(u64 address) const { return address - address_ < loaded_.size(); }

  Kernel* find_kernel(std::string_view name);
  std::optional<Global> find_global(std::string_view name);
  const std::vector<isa::KernelInfo>& kernel_infos();
  [[nodiscard]] std::vector<isa::Symbol> variables() const { return code_.variables(); }
  // Takes a wave::Site::path. Nothing if its instruction is not in this code.
  std::optional<finding::Location> locate(std::span<const u64> path);
  // Of the kernel that holds this instruction, by rising offset. Empty if they are not known.
  std::vector<isa::LdsVariable> lds_variables_at(u64 address);
  // As isa::SourceMap::output_element_bytes. 0 for another's kernel.
  u64 output_element_bytes(u64 entry);

 private:
  Kernel make_kernel(const isa::KernelInfo& info);
  void release();

  const Target& target_;
  memory::AddressSpace& memory_;
  std::vector<std::byte> file_;
  isa::CodeObject code_;
  u64 address_ = 0;
  std::span<std::byte> loaded_;
  std::unique_ptr<wave::Program> program_;
  std::optional<std::vector<isa::KernelInfo>> kernel_infos_;
  std::unordered_map<std::string_view, const isa::KernelInfo*> infos_by_name_;
  std::unordered_map<std::string_view, Kernel> kernels_;
  std::optional<std::unordered_map<std::string_view, isa::Extent>> variables_;
  std::optional<Locator> locator_;
};

// What an image holds for the target: one code object, or in a whole program one for each
// translation unit.
class Module {
 public:
  // An address is for a saved launch's one code object, and says where that was loaded.
  Module(const Target& target, std::optional<isa::TargetFeatures> features,
         memory::AddressSpace& memory, std::span<const std::byte> image, const std::string& name,
         u64 address = 0);

  // Of one of its kernels.
  [[nodiscard]] const isa::CodeObject& code_object_of(const Kernel& kernel) const;
  const Kernel* find_kernel(std::string_view name);
  [[nodiscard]] std::optional<Global> find_global(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> kernel_names() const;
  [[nodiscard]] std::vector<std::string> variable_names() const;
  [[nodiscard]] std::optional<finding::Location> locate(std::span<const u64> path) const;
  [[nodiscard]] std::vector<isa::LdsVariable> lds_variables_at(u64 address) const;
  [[nodiscard]] u64 output_element_bytes(u64 entry) const;

  // The storage of its __managed__ variables, if that goes with the module.
  std::map<std::string, Global, std::less<>> managed;

 private:
  std::vector<std::unique_ptr<LoadedCode>> parts_;
};

}  // namespace wavecheck::runtime
