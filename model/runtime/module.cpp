#include "model/runtime/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "model/memory/parts.hpp"
#include "model/wave/translate/translator.hpp"

namespace wavecheck::runtime {
namespace {

// Compilers widen a scalar load of the last variable.
constexpr u64 kPadding = 64;
constexpr std::string_view kUnitMark = "__hip_cuid_";

// Makes what follows the last variable read-only, if that is surely nothing but clang's mark of the
// translation unit. A load or an atomic is widened no further than the variable is aligned.
void guard_last_variable(const isa::CodeObject& code, memory::AddressSpace& memory, u64 address) {
  isa::Symbol last, mark;
  for (const isa::Symbol& symbol : code.variables()) {
    isa::Symbol& latest = symbol.name.starts_with(kUnitMark) ? mark : last;
    if (symbol.extent.end() > latest.extent.end()) latest = symbol;
  }
  const u64 first = code.writable_offset();
  if (last.extent.offset < first || last.extent.end() != mark.extent.offset ||
      mark.extent.end() != code.loaded_size())
    return;
  const u64 alignment = u64{1} << std::max(std::countr_zero(last.extent.offset | kPadding), 2);
  const u64 end = (last.extent.end() + alignment - 1) / alignment * alignment;
  memory.split(address + first, end - first, "the padding after " + isa::demangle(last.name),
               false);
}

// Makes each variable a part of the allocation that holds it.
void divide_into_variables(const isa::CodeObject& code, memory::AddressSpace& memory, u64 address) {
  std::vector<isa::Symbol> symbols = code.variables();
  // Where symbols overlap, the largest is the variable.
  std::ranges::sort(symbols, {}, [](const isa::Symbol& symbol) { return symbol.extent.size; });
  for (const isa::Symbol& symbol : symbols) {
    if (symbol.extent.size == 0 || symbol.name.ends_with(".kd") ||
        symbol.name.starts_with(kUnitMark))
      continue;
    const Allocation& allocation = *memory.find(address + symbol.extent.offset);
    if (allocation.parts == nullptr)
      memory.divide(allocation.address,
                    std::make_shared<memory::Parts>(memory::Parts::Kind::variables));
    allocation.parts->add(
        {address + symbol.extent.offset, symbol.extent.size, isa::demangle(symbol.name)});
  }
}

}  // namespace

LoadedCode::LoadedCode(const Target& target, memory::AddressSpace& memory,
                       std::span<const std::byte> file, const std::string& name, u64 address)
    : target_(target), memory_(memory), file_(file.begin(), file.end()), code_({file_}) {
  if (const std::string id = code_.target_id(); !isa::runs_on(id, target))
    throw std::invalid_argument(
        fmt::format("the bundle's entry for {} holds code for {}", target.name, id));
  if (code_.loaded_size() > target.memory_bytes) throw std::bad_alloc();

  const u64 constant_bytes = code_.writable_offset();
  const u64 size = code_.loaded_size() + kPadding;
  const std::string whole = "the code and constants of " + name;
  const Allocation* allocation =
      address != 0 ? memory.allocate_at(address, MemoryKind::code, size, whole, constant_bytes == 0)
                   : &memory.allocate(MemoryKind::code, size, whole, constant_bytes == 0);
  if (allocation == nullptr)
    throw std::invalid_argument("the code cannot be loaded at the address that it had");
  address_ = allocation->address;
  loaded_ = {allocation->data, code_.loaded_size()};
  if (constant_bytes != 0) memory.split(address_, constant_bytes, "the variables of " + name, true);
  try {
    code_.load(loaded_, address_);
    if (constant_bytes != 0) guard_last_variable(code_, memory, address_);
    divide_into_variables(code_, memory, address_);
  } catch (...) {
    release();
    throw;
  }
}

LoadedCode::~LoadedCode() { release(); }

void LoadedCode::release() {
  program_.reset();
  for (u64 at = address_; at < address_ + loaded_.size() + kPadding;) {
    const u64 size = memory_.starting_at(at)->size;
    memory_.free(at);
    at += size;
  }
}

const std::vector<isa::KernelInfo>& LoadedCode::kernel_infos() {
  if (!kernel_infos_) {
    kernel_infos_ = code_.kernels();
    for (const isa::KernelInfo& info : *kernel_infos_) infos_by_name_.emplace(info.name, &info);
  }
  return *kernel_infos_;
}

Kernel LoadedCode::make_kernel(const isa::KernelInfo& info) {
  const auto descriptor = isa::KernelDescriptor::parse(
      loaded_.subspan(info.descriptor_offset).first<isa::KernelDescriptor::kSize>());
  const isa::Extent text = code_.text();
  if (!text.holds(info.descriptor_offset + static_cast<u64>(descriptor.entry_offset)))
    throw std::invalid_argument(fmt::format("the kernel {} starts outside the code", info.name));
  if (!program_)
    program_ = std::make_unique<wave::Translator>(target_, address_ + text.offset,
                                                  loaded_.subspan(text.offset, text.size),
                                                  code_.llvm_release());
  return {.info = info,
          .descriptor = descriptor,
          .descriptor_address = address_ + info.descriptor_offset,
          .display_name = isa::demangle(info.name),
          .register_ecc = code_.target_id().find("sramecc-") == std::string::npos,
          .program = program_.get(),
          .hidden_slots = hidden_slots_of(info)};
}

Kernel* LoadedCode::find_kernel(std::string_view name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return &known->second;
  kernel_infos();
  const auto info = infos_by_name_.find(name);
  if (info == infos_by_name_.end()) return nullptr;
  return &kernels_.emplace(info->first, make_kernel(*info->second)).first->second;
}

std::optional<Global> LoadedCode::find_global(std::string_view name) {
  if (!variables_) {
    const std::vector<isa::Symbol> symbols = code_.variables();
    variables_.emplace();
    for (const isa::Symbol& symbol : symbols) variables_->emplace(symbol.name, symbol.extent);
  }
  const auto variable = variables_->find(name);
  if (variable == variables_->end()) return std::nullopt;
  return Global{address_ + variable->second.offset, variable->second.size};
}

std::optional<finding::Location> LoadedCode::locate(std::span<const u64> path) {
  if (!holds(path[0])) return std::nullopt;
  if (!locator_) locator_.emplace(target_, code_);
  std::vector<u64> offsets;
  for (const u64 address : path) offsets.push_back(address - address_);
  return locator_->locate(offsets);
}

std::vector<isa::LdsVariable> LoadedCode::lds_variables_at(u64 address) {
  if (address - address_ >= loaded_.size()) return {};
  if (!locator_) locator_.emplace(target_, code_);
  const isa::Symbol* function = locator_->function_at(address - address_);
  const auto kernel = function != nullptr ? kernels_.find(function->name) : kernels_.end();
  if (kernel == kernels_.end()) return {};
  return locator_->sources().lds_variables_at(address - address_,
                                              kernel->second.descriptor.lds_bytes);
}

u64 LoadedCode::output_element_bytes(u64 entry) {
  if (entry - address_ >= loaded_.size()) return 0;
  if (!locator_) locator_.emplace(target_, code_);
  return locator_->sources().output_element_bytes(entry - address_);
}

Module::Module(const Target& target, std::optional<isa::TargetFeatures> features,
               memory::AddressSpace& memory, std::span<const std::byte> image,
               const std::string& name, u64 address) {
  for (const isa::Bytes& file : isa::code_objects_for({image}, target, features))
    parts_.push_back(std::make_unique<LoadedCode>(target, memory, file.span, name, address));
  if (!parts_.empty()) return;
  std::string wanted(target.name);
  if (features && !isa::code_objects_for({image}, target).empty()) wanted += features->suffix();
  throw Refused(Refused::Cause::no_code_for_target,
                "cannot load the module: " + isa::why_no_code(image, wanted));
}

const isa::CodeObject& Module::code_object_of(const Kernel& kernel) const {
  const auto has_kernel = [&](const auto& part) { return part->holds(kernel.descriptor_address); };
  return (*std::ranges::find_if(parts_, has_kernel))->code();
}

const Kernel* Module::find_kernel(std::string_view name) {
  for (const auto& part : parts_) {
    if (Kernel* kernel = part->find_kernel(name)) {
      kernel->module = this;
      return kernel;
    }
  }
  return nullptr;
}

std::optional<Global> Module::find_global(std::string_view name) const {
  for (const auto& part : parts_)
    if (const auto global = part->find_global(name)) return global;
  return std::nullopt;
}

std::vector<std::string> Module::kernel_names() const {
  std::vector<std::string> names;
  for (const auto& part : parts_)
    for (const isa::KernelInfo& info : part->kernel_infos()) names.push_back(info.name);
  return names;
}

std::vector<std::string> Module::variable_names() const {
  std::vector<std::string> names;
  for (const auto& part : parts_)
    for (const isa::Symbol& symbol : part->variables()) names.emplace_back(symbol.name);
  return names;
}

std::optional<finding::Location> Module::locate(std::span<const u64> path) const {
  for (const auto& part : parts_)
    if (auto location = part->locate(path)) return location;
  return std::nullopt;
}

std::vector<isa::LdsVariable> Module::lds_variables_at(u64 address) const {
  for (const auto& part : parts_)
    if (auto variables = part->lds_variables_at(address); !variables.empty()) return variables;
  return {};
}

u64 Module::output_element_bytes(u64 entry) const {
  for (const auto& part : parts_)
    if (const u64 bytes = part->output_element_bytes(entry); bytes != 0) return bytes;
  return 0;
}

}  // namespace wavecheck::runtime
