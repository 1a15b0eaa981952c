// A device's modules, with their kernels and variables.
#include <fmt/core.h>

#include <algorithm>

#include "model/runtime/source_lines.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::runtime {
namespace {

using Cause = Refused::Cause;

// Images are read piece by piece, so any call on a module may be the one that meets the damage.
template <class Read>
decltype(auto) reading_image(Read read) {
  try {
    return read();
  } catch (const Refused&) {
    throw;
  } catch (const std::invalid_argument& error) {
    throw Refused(Cause::bad_image, std::string("cannot load the module: ") + error.what());
  } catch (const std::bad_alloc&) {
    throw Refused(Cause::out_of_memory, "cannot load the module: it does not fit into memory");
  }
}

}  // namespace

Module& Device::load_module(std::span<const std::byte> image) {
  const std::string name = fmt::format("module #{}", system_->modules_loaded + 1);
  Module& module = *reading_image([&] {
    return &system_->modules.emplace_back(target(), system_->features, system_->memory, image,
                                          name);
  });
  ++system_->modules_loaded;
  if (system_->on_coverage)
    system_->on_coverage(source_lines_in(image, target(), system_->libraries));
  // The compiler gathers the constructors of device variables into this kernel.
  try {
    if (find_global(module, "amdgcn.device.init.kd"))
      if (const Kernel* constructors = find_kernel(module, "amdgcn.device.init"))
        system_->order.aside([&] { launch(*constructors, {}, {}); });
  } catch (...) {
    unload_module(module);
    throw;
  }
  return module;
}

Module& Device::load_module_at(const void* image) {
  return load_module(reading_image([&] { return isa::image_at(image); }));
}

void Device::list_source_lines_at(const void* image) {
  if (!system_->on_coverage) return;
  try {
    system_->on_coverage(source_lines_in(isa::image_at(image), target(), system_->libraries));
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch)
    // A damaged image is refused if the program comes to use it, and not before.
  }
}

void Device::unload_module(Module& module) {
  const auto loaded = std::ranges::find_if(system_->modules,
                                           [&](const Module& other) { return &other == &module; });
  if (loaded == system_->modules.end())
    throw Refused(Cause::bad_pointer, "cannot unload a module that is not loaded on this device");
  for (const auto& [name, storage] : module.managed) discard(storage.address);
  system_->modules.erase(loaded);
  system_->sink.forget_code_addresses();
  system_->host_locator = {};  // another library may come to lie where this module's did
  system_->order.host_waits_for_all();
  system_->order.enter_next();
}

const Kernel* Device::find_kernel(Module& module, std::string_view name) {
  return reading_image([&] { return module.find_kernel(name); });
}

std::optional<Global> Device::find_global(const Module& module, std::string_view name) const {
  if (const auto own = module.managed.find(name); own != module.managed.end()) return own->second;
  return reading_image([&] { return module.find_global(name); });
}

std::vector<std::string> Device::kernel_names(const Module& module) const {
  return reading_image([&] { return module.kernel_names(); });
}

bool Device::bind_managed_variable(Module& module, std::string_view name, u64 address) {
  // In device code, the variable's own symbol is a pointer to its value.
  const std::optional<Global> pointer = find_global(module, name);
  if (!pointer || pointer->size != sizeof address) return false;
  system_->order.aside([&] { write(pointer->address, std::as_bytes(std::span(&address, 1))); });
  return true;
}

void Device::allocate_managed_variables(Module& module) {
  // The compiler leaves the first value of `x` in `x.managed`.
  constexpr std::string_view kSuffix = ".managed";
  for (const std::string& symbol : reading_image([&] { return module.variable_names(); })) {
    if (!symbol.ends_with(kSuffix)) continue;
    const std::string name = symbol.substr(0, symbol.size() - kSuffix.size());
    const std::optional<Global> first = find_global(module, symbol);
    if (!first || first->size == 0 || module.managed.contains(name)) continue;
    const u64 address = allocate(MemoryKind::managed, first->size, "__managed__ " + name);
    system_->order.aside([&] {
      if (copy(address, first->address, first->size)) bind_managed_variable(module, name, address);
    });
    module.managed[name] = {address, first->size};
  }
}

}  // namespace wavecheck::runtime
