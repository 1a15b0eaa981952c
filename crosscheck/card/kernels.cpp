#include "crosscheck/card/kernels.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/isa/source_map.hpp"

namespace wavecheck::card {

void Kernels::add_binary(const void* handle, const void* wrapper) {
  owners_[handle].wrapper = wrapper;
}

void Kernels::add_module(const void* handle, const void* image) {
  const std::span<const std::byte> bytes = isa::image_at(image);
  owners_[handle] = {.copy = {bytes.begin(), bytes.end()}};
}

// Its pages stay readable even if the program deletes the file, as it does a temporary one.
void Kernels::add_module_file(const void* handle, const std::string& path) {
  owners_[handle] = {.file = isa::map_file(path)};
}

void Kernels::remove(const void* handle) {
  owners_.erase(handle);
  std::erase_if(functions_, [&](const auto& entry) { return entry.second.owner == handle; });
}

void Kernels::add_function(const void* owner, const void* function, const std::string& name) {
  if (owners_.contains(owner)) functions_[function] = {owner, name};
}

void Kernels::add_variable(const void* owner, const void* host_variable, const std::string& name) {
  owners_[owner].variables[name] = host_variable;
}

const std::string* Kernels::name_of(const void* function) const {
  const auto found = functions_.find(function);
  return found != functions_.end() ? &found->second.name : nullptr;
}

void Kernels::describe(const Runtime& runtime, const void* function, saved::Launch& launch) const {
  const auto& [handle, name] = functions_.at(function);
  const Owner& owner = owners_.at(handle);
  const auto [card, target_id] = runtime.current_card();
  const Target& target = target_named(target_id.substr(0, target_id.find(':')));
  launch.target = target.name;
  launch.card = card.empty() ? target_id : card;
  launch.kernel = name;

  const isa::Bytes image = owner.wrapper != nullptr ? isa::Bytes{isa::image_at(owner.wrapper)}
                           : owner.copy.empty()     ? owner.file
                                                    : isa::Bytes{owner.copy};
  for (const isa::Bytes& file :
       isa::code_objects_for(image, target, isa::TargetFeatures::needed_by(target_id))) {
    const isa::CodeObject code(file);
    if (std::ranges::count(code.kernels(), name, &isa::KernelInfo::name) == 0) continue;
    launch.code_object.assign(file.span.begin(), file.span.end());
    return add_variables(runtime, handle, code, launch);
  }
  throw std::invalid_argument("its code for " + target_id + " was not found");
}

// The runtime gives the addresses only of those that the host can name.
void Kernels::add_variables(const Runtime& runtime, const void* handle, const isa::CodeObject& code,
                            saved::Launch& launch) const {
  const Owner& owner = owners_.at(handle);
  for (const auto& [name, extent] : code.variables()) {
    if (extent.size == 0 || name.ends_with(".kd") || name.starts_with("__hip_cuid_")) continue;
    u64 address = 0, size = 0;
    const auto stand_in = owner.variables.find(name);
    const bool is_found =
        owner.wrapper == nullptr
            ? runtime.answers("hipModuleGetGlobal", &address, &size, handle,
                              std::string(name).c_str())
            : stand_in != owner.variables.end() &&
                  runtime.answers("hipGetSymbolAddress", &address, stand_in->second);
    if (!is_found) continue;
    if (launch.code_address == 0) launch.code_address = address - extent.offset;
    if (launch.code_address + extent.offset == address)
      launch.buffers.push_back(
          {isa::demangle(name), memory::MemoryKind::code, address, extent.size});
  }
}

}  // namespace wavecheck::card
