#include "model/lint/lint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "model/check/waits/inline_assembly.hpp"
#include "model/isa/kernel_descriptor.hpp"
#include "model/lint/function.hpp"
#include "model/runtime/locator.hpp"

namespace wavecheck::lint {
namespace {

struct Function {
  std::string_view name;  // mangled
  u64 size = 0;           // 0 if its symbol does not say
  std::optional<isa::KernelDescriptor> kernel;
};

// By the offset of the entry.
std::map<u64, Function> functions_of(const isa::CodeObject& code,
                                     const std::vector<isa::KernelInfo>& kernels) {
  std::map<u64, Function> functions;
  for (const isa::Symbol& symbol : code.functions())
    if (code.text().holds(symbol.extent.offset))
      functions.try_emplace(symbol.extent.offset, Function{symbol.name, symbol.extent.size});

  std::vector<std::byte> constants(code.loaded_size());
  code.load(constants, 0);
  for (const isa::KernelInfo& info : kernels) {
    const auto descriptor = isa::KernelDescriptor::parse(
        std::span(constants).subspan(info.descriptor_offset).first<isa::KernelDescriptor::kSize>());
    const u64 entry = info.descriptor_offset + static_cast<u64>(descriptor.entry_offset);
    if (!code.text().holds(entry))
      throw std::invalid_argument(fmt::format("the kernel {} starts outside the code", info.name));
    functions[entry].name = info.name;
    functions[entry].kernel = descriptor;
  }
  return functions;
}

finding::Finding finding_of(const check::StaticFault& fault, const std::string& kernel,
                            runtime::Locator& locator, runtime::Libraries& libraries) {
  const auto locate = [&](u64 offset) {
    return libraries.applied_to(locator.locate({&offset, 1}));
  };
  finding::Finding found{.kind = fault.kind,
                         .message = fault.message,
                         .location = locate(fault.address),
                         .notes = {{locate(fault.other_address), fault.note}},
                         .kernel = kernel};
  found.symptom = fault.symptom;
  if (fault.is_certain) return found;
  if (found.symptom == finding::Symptom::none) found.symptom = finding::Symptom::some_paths;
  found.message = "on some paths, " + found.message;
  return found;
}

}  // namespace

void lint(const Target& target, const isa::CodeObject& code, check::Selection selection,
          const finding::Filter& filter, Results& results) {
  const std::vector<isa::KernelInfo> kernels = code.kernels();
  const std::map<u64, Function> functions = functions_of(code, kernels);
  const isa::Extent text = code.text();
  const u8 llvm_release = code.llvm_release();
  // A function that is no kernel has the waves of its callers.
  wave::Variant variant{.wave_size = kernels.empty() ? target.wave_size : kernels[0].wave_size,
                        .register_ecc = code.target_id().find("sramecc-") == std::string::npos};
  std::optional<runtime::Locator> locator;
  runtime::Libraries libraries(filter.libraries());
  std::map<u64, bool> in_assembly;
  const check::IsInlineAssembly is_inline_assembly = [&](const wave::Operation& operation) {
    if (!locator) locator.emplace(target, code);
    const auto [known, is_new] = in_assembly.try_emplace(operation.address);
    if (is_new) known->second = check::is_inline_assembly(locator->locate({&operation.address, 1}));
    return known->second;
  };

  for (auto at = functions.begin(); at != functions.end();) {
    const auto& [entry, function] = *at++;
    const std::string name = isa::demangle(function.name);
    if (!filter.keeps_kernel(name)) continue;

    wave::Variant own = variant;
    if (function.kernel) {
      results.kernels.insert(name);
      own.wave_size = function.kernel->wave_size();
      own.mode = {function.kernel->mode};
    }
    const u64 room = (at == functions.end() ? text.end() : at->first) - entry;
    const u64 size = function.size == 0 ? room : std::min(function.size, text.end() - entry);
    const FunctionFaults found =
        lint_function(target, selection, code.code_at(text.offset), text.offset, {entry, size}, own,
                      llvm_release, is_inline_assembly);

    results.instructions += found.instructions;
    for (const std::string& reason : found.unsupported) ++results.unsupported[reason];
    if (!found.faults.empty() && !locator) locator.emplace(target, code);
    for (const check::StaticFault& fault : found.faults)
      filter.apply(results.findings.emplace_back(finding_of(fault, name, *locator, libraries)));
  }
}

}  // namespace wavecheck::lint
