// The fat binaries, kernels and variables that a program registers as it starts. Registering reads
// nothing: a binary is opened when one of its kernels or variables is first used.
#pragma once

#include <cstdlib>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "model/hip/abi.hpp"
#include "model/runtime/device.hpp"

namespace wavecheck::hip {

class Registry {
 public:
  struct ManagedVariable {
    const char* name;
    std::unique_ptr<void, decltype(&std::free)> storage;
    size_t bytes;
  };

  // Names stay in the program's memory for as long as their binary is registered.
  struct Binary {
    const void* image = nullptr;
    std::map<u32, runtime::Module*> modules;  // each device has variables of its own
    std::vector<Address> symbols;
    std::vector<ManagedVariable> managed;
  };

  Binary& add_binary(const void* image);
  void remove_binary(Binary& binary);
  // A kernel or a variable.
  void add_symbol(Binary& binary, Address host_address, const char* name);
  // Returns the variable's storage.
  void* add_managed_variable(Binary& binary, const char* name, const void* initial_value,
                             size_t bytes, size_t alignment);

  // The latest first, which puts a program's own before those of its libraries.
  [[nodiscard]] std::vector<const void*> images() const;

  // With any one of the devices. Must come before the calls below.
  void attach(runtime::Device& device);
  // Both throw std::invalid_argument if the binary cannot be loaded.
  const runtime::Kernel* find_kernel(runtime::Device& device, const void* host_function);
  std::optional<runtime::Global> find_variable(runtime::Device& device, Address host_variable);
  // Null for a kernel of a module that the program loaded itself.
  [[nodiscard]] const void* host_function_of(const runtime::Kernel& kernel) const;
  [[nodiscard]] bool is_managed_variable(Address address) const;
  [[nodiscard]] std::vector<const runtime::Module*> modules_on(u32 device) const;
  void unload_all(runtime::Device& device);

 private:
  struct Symbol {
    Binary* binary;
    const char* name;
    std::map<u32, const runtime::Kernel*> kernels;  // by device
  };

  Symbol* symbol_at(Address host_address);
  static runtime::Module& load(runtime::Device& device, Binary& binary);
  void share_with_device(const ManagedVariable& variable);

  runtime::Device* device_ = nullptr;
  std::list<Binary> binaries_;
  // Each binary that instantiates a template registers it, at the same address. As in ROCm the
  // first counts, and this map keeps their order.
  std::multimap<Address, Symbol> symbols_;
  std::unordered_map<Address, size_t> managed_sizes_;
};

}  // namespace wavecheck::hip
