#include "model/runtime/part_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/finding/text.hpp"
#include "model/memory/parts.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::runtime {
namespace {

using finding::with_commas;

std::vector<isa::LdsVariable> lds_variables_of(System& system, std::span<const u64> path) {
  const std::scoped_lock lock(system.locating);
  for (const Module& module : system.modules)
    if (auto variables = module.lds_variables_at(path.back()); !variables.empty()) return variables;
  return {};
}

void name_lds_variable(const std::vector<isa::LdsVariable>& variables, finding::Access& access,
                       std::string& message) {
  const auto variable = std::ranges::find_if(variables, [&](const isa::LdsVariable& one) {
    return one.extent.holds(static_cast<u64>(access.offset));
  });
  if (variable != variables.end()) {
    access.buffer = variable->name;
    message += fmt::format(" (offset {} is {})", with_commas(static_cast<u64>(access.offset)),
                           variable->element_at(static_cast<u64>(access.offset)));
  } else if (access.offset < 0) {
    message += fmt::format(" (LDS begins with {})", variables.front().name);
  } else if (const u64 end = variables.back().extent.end();
             static_cast<u64>(access.offset) >= end) {
    message += fmt::format(" (static LDS ends with {}, at offset {})", variables.back().name,
                           with_commas(end));
  }
}

// An access whose address has been forgotten has only the name of its allocation.
const Allocation* allocation_of(const System& system, const finding::Access& access) {
  if (access.address != 0) return system.memory.find(access.address);
  const std::vector<const Allocation*> all = system.memory.starting_in(0, ~u64{0});
  const auto named = std::ranges::find(all, access.buffer, &Allocation::name);
  return named != all.end() ? *named : nullptr;
}

void name_global_part(const System& system, finding::Access& access, std::string& message) {
  const Allocation* allocation = allocation_of(system, access);
  if (allocation == nullptr || allocation->parts == nullptr || allocation->name != access.buffer)
    return;
  const auto offset = static_cast<u64>(access.offset);
  const memory::Part* part = allocation->parts->find(allocation->address + offset);
  if (part == nullptr) return;
  const u64 own_offset = allocation->address + offset - part->address;
  message += fmt::format(" (offset {} is offset {} of {})", with_commas(offset),
                         with_commas(own_offset), part->name);
  if (allocation->parts->kind != memory::Parts::Kind::blocks) return;
  access.buffer = part->name;
  access.offset = static_cast<i64>(own_offset);
}

}  // namespace

void name_part(System& system, std::span<const u64> path, finding::Access& access,
               std::string& message) {
  if (access.space == finding::Space::global) return name_global_part(system, access, message);
  if (access.space != finding::Space::lds || path.empty()) return;
  if (const auto variables = lds_variables_of(system, path); !variables.empty())
    name_lds_variable(variables, access, message);
}

}  // namespace wavecheck::runtime
