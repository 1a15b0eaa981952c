#include "model/hip/state/registry.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <string>

#include "model/isa/image.hpp"
#include "model/runtime/locator.hpp"

namespace wavecheck::hip {
namespace {

Address address_of(const Registry::ManagedVariable& variable) {
  return std::bit_cast<Address>(variable.storage.get());
}

}  // namespace

// A program that registers code by hand may have the wrapper on its stack.
Registry::Binary& Registry::add_binary(const void* image) {
  if (device_ != nullptr) device_->list_source_lines_at(image);
  return binaries_.emplace_front(Binary{.image = isa::unwrapped(image)});
}

void Registry::remove_binary(Binary& binary) {
  for (const Address address : binary.symbols) {
    auto [symbol, end] = symbols_.equal_range(address);
    while (symbol != end) {
      symbol = symbol->second.binary == &binary ? symbols_.erase(symbol) : std::next(symbol);
    }
  }
  for (const ManagedVariable& variable : binary.managed) {
    managed_sizes_.erase(address_of(variable));
    if (device_ != nullptr) device_->discard(address_of(variable));
  }
  for (const auto& [device, module] : binary.modules) device_->unload_module(*module);
  binaries_.erase(std::ranges::find(binaries_, &binary, [](Binary& other) { return &other; }));
}

void Registry::add_symbol(Binary& binary, Address host_address, const char* name) {
  binary.symbols.push_back(host_address);
  symbols_.emplace(host_address, Symbol{&binary, name});
}

// The storage is the host's, because the device is not made before the program uses it.
void* Registry::add_managed_variable(Binary& binary, const char* name, const void* initial_value,
                                     size_t bytes, size_t alignment) {
  // Pages of its own keep an overrun out of the next variable, and can be closed to the host.
  alignment = std::max<size_t>(alignment, 4096);
  void* storage = std::aligned_alloc(alignment, (bytes / alignment + 2) * alignment);
  if (storage == nullptr) throw std::bad_alloc();
  std::memcpy(storage, initial_value, bytes);
  binary.managed.push_back({name, {storage, &std::free}, bytes});
  managed_sizes_[address_of(binary.managed.back())] = bytes;
  if (device_ != nullptr) share_with_device(binary.managed.back());
  return storage;
}

std::vector<const void*> Registry::images() const {
  std::vector<const void*> images;
  for (const Binary& binary : binaries_) {
    // A file without device code is compiled for clang's default target, which says nothing.
    if (!binary.symbols.empty() || !binary.managed.empty()) images.push_back(binary.image);
  }
  return images;
}

void Registry::attach(runtime::Device& device) {
  device_ = &device;
  for (const Binary& binary : binaries_) {
    device.list_source_lines_at(binary.image);
    for (const ManagedVariable& variable : binary.managed) share_with_device(variable);
  }
}

const runtime::Kernel* Registry::find_kernel(runtime::Device& device, const void* host_function) {
  Symbol* const symbol = symbol_at(std::bit_cast<Address>(host_function));
  if (symbol == nullptr) return nullptr;
  const runtime::Kernel*& kernel = symbol->kernels[device.ordinal()];
  if (kernel == nullptr) kernel = device.find_kernel(load(device, *symbol->binary), symbol->name);
  return kernel;
}

std::optional<runtime::Global> Registry::find_variable(runtime::Device& device,
                                                       Address host_variable) {
  if (is_managed_variable(host_variable)) {
    return runtime::Global{host_variable, managed_sizes_.at(host_variable)};
  }
  const Symbol* const symbol = symbol_at(host_variable);
  if (symbol == nullptr) return std::nullopt;
  return device.find_global(load(device, *symbol->binary), symbol->name);
}

const void* Registry::host_function_of(const runtime::Kernel& kernel) const {
  for (const auto& [address, symbol] : symbols_)
    for (const auto& [device, its] : symbol.kernels)
      if (its == &kernel) return std::bit_cast<const void*>(address);
  return nullptr;
}

bool Registry::is_managed_variable(Address address) const {
  return managed_sizes_.contains(address);
}

std::vector<const runtime::Module*> Registry::modules_on(u32 device) const {
  std::vector<const runtime::Module*> modules;
  for (const Binary& binary : binaries_)
    if (binary.modules.contains(device)) modules.push_back(binary.modules.at(device));
  return modules;
}

void Registry::unload_all(runtime::Device& device) {
  for (auto& [address, symbol] : symbols_) symbol.kernels.erase(device.ordinal());
  for (Binary& binary : binaries_)
    if (const auto loaded = binary.modules.extract(device.ordinal()))
      device.unload_module(*loaded.mapped());
}

Registry::Symbol* Registry::symbol_at(Address host_address) {
  const auto [first, end] = symbols_.equal_range(host_address);
  return first != end ? &first->second : nullptr;
}

runtime::Module& Registry::load(runtime::Device& device, Binary& binary) {
  if (const auto loaded = binary.modules.find(device.ordinal()); loaded != binary.modules.end())
    return *loaded->second;
  runtime::Module* module = nullptr;
  try {
    module = &device.load_module_at(binary.image);
  } catch (const runtime::Refused& refusal) {
    // Few programs check each launch, and none could go on without its own code.
    throw std::invalid_argument(runtime::name_of_file_holding(binary.image) + ": " +
                                refusal.what());
  }
  // The compiler drops a variable that no kernel uses, so it may be missing.
  for (const ManagedVariable& variable : binary.managed) {
    device.bind_managed_variable(*module, variable.name, address_of(variable));
  }
  return *(binary.modules[device.ordinal()] = module);
}

void Registry::share_with_device(const ManagedVariable& variable) {
  device_->register_host_memory(variable.storage.get(), variable.bytes,
                                std::string("__managed__ ") + variable.name);
}

}  // namespace wavecheck::hip
